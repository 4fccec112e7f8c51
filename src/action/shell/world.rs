//! The shell's own state: its folder, variables and functions. Where a line branches there are several.

use std::rc::Rc;

use smallvec::SmallVec;

use super::tree::Statement;
use crate::action::value::{Unknown, Value, either};
use crate::action::{Str, Truth};

/// Variables and functions that are followed.
pub(super) const MOST_NAMES: usize = 512;

/// Names that the shell sets itself or keeps from being set, whatever the line says. So are all that start with `BASH`.
const THE_SHELLS: [&str; 18] = [
    "_",
    "DIRSTACK",
    "EPOCHREALTIME",
    "EPOCHSECONDS",
    "EUID",
    "FUNCNAME",
    "GROUPS",
    "HISTCMD",
    "LINENO",
    "OPTARG",
    "OPTIND",
    "PIPESTATUS",
    "PPID",
    "RANDOM",
    "SECONDS",
    "SHELLOPTS",
    "SRANDOM",
    "UID",
];

#[derive(Clone, PartialEq, Eq)]
pub(in crate::action) struct World {
    /// The working folder, if it is known.
    pub folder: Option<Rc<str>>,
    scope: Option<Rc<Scope>>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Scope {
    pub variables: Vec<Rc<Variable>>,
    pub functions: Vec<Function>,
    /// What `popd` goes back to.
    pub pushed: Vec<Option<Rc<str>>>,
    /// Names that `alias` has given a new meaning.
    pub aliases: Vec<Str>,
    /// Whether `shopt` or `set` may have changed how globs and `cd` work.
    pub reconfigured: bool,
    pub globbing: Globbing,
    /// For each running function, the variables that its arguments and locals hide.
    frames: Vec<Vec<(Str, Option<Rc<Variable>>)>>,
}

/// The options that change what a glob becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Globbing {
    /// `noglob`.
    pub is_off: Truth,
    /// `nullglob`.
    pub drops: Truth,
}

impl Default for Globbing {
    fn default() -> Self {
        Self { is_off: Truth::No, drops: Truth::No }
    }
}

// With `Eq`, an `Rc` that two states share is equal without a look inside.
impl Eq for Scope {}
impl Eq for Variable {}

#[derive(Clone, PartialEq)]
pub(in crate::action) struct Variable {
    pub name: Str,
    /// Its elements; a plain variable has one.
    pub values: SmallVec<[Value; 1]>,
    pub exported: bool,
    pub read_only: bool,
    pub is_array: bool,
    /// Whether it is an associative array, whose elements are not followed.
    pub is_keyed: bool,
}

impl Variable {
    /// An unknown value that is as secret, or as fetched, as this one.
    fn blurred(&self) -> Value {
        Value::Unknown(Unknown {
            plain: false,
            ..self.values.first().map(Value::blurred).unwrap_or_default()
        })
    }

    fn unknown(name: &str) -> Rc<Self> {
        let (name, values) = (name.into(), [Value::unknown()].into());
        Rc::new(Self { name, values, exported: false, read_only: false, is_array: false, is_keyed: false })
    }
}

#[derive(Clone)]
pub(super) struct Function {
    pub name: Str,
    pub body: Rc<Statement>,
    /// Whether it is defined in all the states that were merged into this one.
    pub sure: bool,
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.body, &other.body) && self.sure == other.sure
    }
}

impl World {
    pub fn new(folder: &str) -> Self {
        Self { folder: Some(folder.into()), scope: None }
    }

    pub(super) fn scope(&self) -> Option<&Scope> {
        self.scope.as_deref()
    }

    pub(super) fn scope_mut(&mut self) -> &mut Scope {
        Rc::make_mut(self.scope.get_or_insert_default())
    }

    pub fn variables(&self) -> &[Rc<Variable>] {
        self.scope().map_or(&[], |scope| &scope.variables)
    }

    pub(super) fn functions(&self) -> &[Function] {
        self.scope().map_or(&[], |scope| &scope.functions)
    }

    pub(super) fn is_reconfigured(&self) -> bool {
        self.scope().is_some_and(|scope| scope.reconfigured)
    }

    pub fn variable(&self, name: &str) -> Option<&Variable> {
        self.variables().iter().map(|variable| &**variable).find(|variable| variable.name == name)
    }

    /// The variable, which holds something unknown if the line has not set it.
    pub(super) fn variable_mut(&mut self, name: &str) -> &mut Variable {
        let variables = &mut self.scope_mut().variables;
        let at = variables.iter().position(|variable| variable.name == name).unwrap_or_else(|| {
            variables.push(Variable::unknown(name));
            variables.len() - 1
        });
        Rc::make_mut(&mut variables[at])
    }

    pub(super) fn globbing(&self) -> Globbing {
        self.scope().map(|scope| scope.globbing).unwrap_or_default()
    }

    /// Whether an assignment to it may be refused or undone.
    pub(super) fn is_fixed(&self, name: &str) -> bool {
        name.starts_with("BASH")
            || THE_SHELLS.contains(&name)
            || self.variable(name).is_some_and(|it| it.read_only)
    }

    /// Sets a plain variable, or one element of an array.
    pub(super) fn set(&mut self, name: &str, value: Value) {
        let value = match self.variable(name).filter(|variable| variable.is_array) {
            Some(array) => array.values.iter().cloned().fold(value, either).taken(true),
            None => value,
        };
        self.store(name, [value].into());
    }

    /// Makes it an array of these.
    pub(super) fn set_all(&mut self, name: &str, values: SmallVec<[Value; 1]>) {
        self.variable_mut(name).is_array = true;
        self.store(name, values);
    }

    fn store(&mut self, name: &str, values: SmallVec<[Value; 1]>) {
        let is_fixed = self.is_fixed(name);
        let variable = self.variable_mut(name);
        variable.values = if is_fixed || variable.is_keyed {
            [Value::unknown().taken(variable.is_array)].into()
        } else {
            values
        };
    }

    /// Makes every variable unknown.
    pub(super) fn forget_values(&mut self) {
        for variable in self.clone().variables() {
            self.set(&variable.name, variable.blurred());
        }
    }

    /// A variable as it is now, to put back later.
    pub(super) fn shared(&self, name: &str) -> Option<Rc<Variable>> {
        self.variables().iter().find(|variable| variable.name == name).cloned()
    }

    pub(super) fn restore(&mut self, name: &str, earlier: Option<Rc<Variable>>) {
        let variables = &mut self.scope_mut().variables;
        match (variables.iter_mut().find(|variable| variable.name == name), earlier) {
            (Some(variable), Some(earlier)) => *variable = earlier,
            (None, earlier) => variables.extend(earlier),
            (Some(_), None) => variables.retain(|variable| variable.name != name),
        }
        // A state with nothing in it has one form, so that equal states are seen to be.
        self.scope.take_if(|scope| **scope == Scope::default());
    }

    pub(super) fn is_in_function(&self) -> bool {
        self.scope().is_some_and(|scope| !scope.frames.is_empty())
    }

    pub(super) fn enter_function(&mut self, arguments: SmallVec<[Value; 1]>) {
        let frame = vec![("@".into(), self.shared("@"))];
        self.scope_mut().frames.push(frame);
        self.set_all("@", arguments);
    }

    pub(super) fn leave_function(&mut self) {
        for (name, earlier) in self.scope_mut().frames.pop().unwrap_or_default() {
            self.restore(&name, earlier);
        }
    }

    pub(super) fn make_local(&mut self, name: &str) {
        let earlier = self.shared(name);
        let Some(frame) = self.scope_mut().frames.last_mut() else { return };
        if !frame.iter().any(|(hidden, _)| hidden == name) {
            frame.push((name.into(), earlier));
            let variable = self.variable_mut(name);
            (variable.values, variable.is_array, variable.is_keyed) =
                ([Value::unknown()].into(), false, false);
        }
    }

    /// Forgets what the locals of this name hide, and says whether there are any.
    pub(super) fn lose_hidden(&mut self, name: &str) -> bool {
        let hidden = self.scope_mut().frames.iter_mut().flatten().filter(|(hidden, _)| hidden == name);
        hidden.map(|(_, earlier)| *earlier = Some(Variable::unknown(name))).count() > 0
    }

    /// The state that a new shell starts in. What was not exported may have come from outside the line, so it is unknown.
    pub fn child(&self, set_for_it: &[(Str, Value)]) -> Self {
        let mut child = Self { folder: self.folder.clone(), scope: None };
        for variable in self
            .variables()
            .iter()
            .filter(|variable| !variable.name.starts_with(['@', '0']) && variable.name != "IFS")
        {
            child.set(&variable.name, variable.blurred());
            // The environment has no arrays.
            if variable.exported && !variable.is_array {
                *child.variable_mut(&variable.name) =
                    Variable { read_only: false, ..Variable::clone(variable) };
            }
        }
        for (name, value) in set_for_it {
            child.set(name, value.clone());
            child.variable_mut(name).exported = true;
        }
        if !self.functions().is_empty() {
            child.scope_mut().functions = self
                .functions()
                .iter()
                .map(|function| Function { sure: false, ..function.clone() })
                .collect();
        }
        child
    }

    /// Forgets whatever differs in `other`.
    pub(super) fn merge(&mut self, other: &Self) {
        if self.folder != other.folder {
            self.folder = None;
        }
        if self.scope == other.scope {
            return;
        }
        let mine = self.clone();
        for variable in mine.variables().iter().chain(other.variables()) {
            let sides = [&mine, other].map(|world| world.shared(&variable.name));
            if sides[0] != sides[1] {
                let values = sides.iter().flat_map(|side| {
                    side.as_ref().map_or([Value::unknown()].into(), |side| side.values.clone())
                });
                let merged = self.variable_mut(&variable.name);
                let lengths_differ = sides.iter().flatten().any(|side| side.values.len() != 1);
                let value = values.reduce(either).unwrap_or_else(Value::unknown);
                merged.values = [if lengths_differ { value.taken(true) } else { value }].into();
                merged.exported &= sides.iter().all(|side| side.as_ref().is_some_and(|side| side.exported));
                merged.is_array |= variable.is_array;
                merged.is_keyed |= variable.is_keyed;
                merged.read_only |= variable.read_only;
            }
        }
        let (scope, theirs) = (self.scope_mut(), other.scope().cloned().unwrap_or_default());
        scope.functions.iter_mut().for_each(|function| function.sure &= theirs.functions.contains(function));
        let new = theirs
            .functions
            .into_iter()
            .filter(|function| !mine.functions().iter().any(|known| Rc::ptr_eq(&known.body, &function.body)));
        scope.functions.extend(new.map(|function| Function { sure: false, ..function }));
        scope.aliases.extend(
            theirs
                .aliases
                .into_iter()
                .filter(|alias| mine.scope().is_none_or(|mine| !mine.aliases.contains(alias))),
        );
        scope.reconfigured |= theirs.reconfigured;
        let agreed = |mine: Truth, theirs: Truth| if mine == theirs { mine } else { Truth::Maybe };
        scope.globbing.is_off = agreed(scope.globbing.is_off, theirs.globbing.is_off);
        scope.globbing.drops = agreed(scope.globbing.drops, theirs.globbing.drops);
        // Where a name is local on one side only, or hides different values, it is unknown once the function ends.
        for (frame, others) in scope.frames.iter_mut().zip(&theirs.frames) {
            for (name, earlier) in frame.iter_mut() {
                if !others.iter().any(|(other, hidden)| other == name && hidden == earlier) {
                    *earlier = Some(Variable::unknown(name));
                }
            }
            for (name, _) in others {
                if !frame.iter().any(|(known, _)| known == name) {
                    frame.push((name.clone(), Some(Variable::unknown(name))));
                }
            }
        }
        if scope.pushed != theirs.pushed {
            scope.pushed.clear();
        }
    }
}
