//! The shell's own state: its folder, variables and functions. Where a line branches there are several.

use std::rc::Rc;

use smallvec::SmallVec;

use super::tree::Statement;
use crate::action::Str;
use crate::action::value::{Value, either};

/// States that are followed apart; more are merged into one that knows less.
const MOST_WORLDS: usize = 16;
/// Variables and functions that are followed.
pub(super) const MOST_NAMES: usize = 512;

#[derive(Clone, PartialEq)]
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
}

#[derive(Clone, PartialEq)]
pub(in crate::action) struct Variable {
    pub name: Str,
    /// Its elements; a plain variable has one.
    pub values: SmallVec<[Value; 1]>,
    pub exported: bool,
    pub read_only: bool,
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
            variables.push(Rc::new(Variable {
                name: name.into(),
                values: [Value::unknown()].into(),
                exported: false,
                read_only: false,
            }));
            variables.len() - 1
        });
        Rc::make_mut(&mut variables[at])
    }

    pub(super) fn set(&mut self, name: &str, value: Value) {
        self.set_all(name, [value].into());
    }

    pub(super) fn set_all(&mut self, name: &str, values: SmallVec<[Value; 1]>) {
        let variable = self.variable_mut(name);
        // The shell sets some names itself, whatever the line says.
        let is_the_shells = name.starts_with("BASH")
            || ["_", "RANDOM", "SECONDS", "LINENO", "PIPESTATUS", "OPTARG", "OPTIND", "FUNCNAME", "DIRSTACK"]
                .contains(&name);
        variable.values =
            if variable.read_only || is_the_shells { [Value::unknown()].into() } else { values };
    }

    /// Puts back what a function's `local` or its arguments hid.
    pub(super) fn restore(&mut self, name: &str, earlier: &Self) {
        let variables = &mut self.scope_mut().variables;
        variables.retain(|variable| variable.name != name);
        variables.extend(earlier.variables().iter().find(|variable| variable.name == name).cloned());
    }

    /// The state that a new shell starts in. What was not exported may have come from outside the line, so it is unknown.
    pub fn child(&self, set_for_it: &[(Str, Value)]) -> Self {
        let mut child = Self { folder: self.folder.clone(), scope: None };
        for variable in self
            .variables()
            .iter()
            .filter(|variable| !variable.name.starts_with(['@', '0']) && variable.name != "IFS")
        {
            child.set(
                &variable.name,
                Value::Unknown(crate::action::value::Unknown {
                    plain: false,
                    ..variable.values.first().map(Value::blurred).unwrap_or_default()
                }),
            );
            if variable.exported {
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
    fn merge(&mut self, other: &Self) {
        if self.folder != other.folder {
            self.folder = None;
        }
        if self.scope == other.scope {
            return;
        }
        let mine = self.clone();
        for variable in mine.variables().iter().chain(other.variables()) {
            let sides = [&mine, other].map(|world| world.variable(&variable.name));
            if sides[0] != sides[1] {
                let values = sides
                    .into_iter()
                    .flat_map(|side| side.map_or([Value::unknown()].into(), |side| side.values.clone()));
                let merged = self.variable_mut(&variable.name);
                let lengths_differ = sides.iter().any(|side| side.is_some_and(|side| side.values.len() != 1));
                let value = values.reduce(either).unwrap_or_else(Value::unknown);
                merged.values = [if lengths_differ { value.taken(true) } else { value }].into();
                merged.exported &= sides.iter().all(|side| side.is_some_and(|side| side.exported));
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
        if scope.pushed != theirs.pushed {
            scope.pushed.clear();
        }
    }
}

/// The states that the shell may be in at one point of the line.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Worlds(SmallVec<[World; 2]>);

impl Worlds {
    pub fn iter(&self) -> std::slice::Iter<'_, World> {
        self.0.iter()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn add(&mut self, world: &World) {
        if !self.0.contains(world) {
            self.0.push(world.clone());
        }
        if self.0.len() > MOST_WORLDS {
            *self = self.merged();
        }
    }

    pub fn add_all(&mut self, others: &Self) {
        others.iter().for_each(|world| self.add(world));
    }

    pub fn with(mut self, others: &Self) -> Self {
        self.add_all(others);
        self
    }

    /// These, or if there are none `others`: a command that is never reached counts all the same.
    pub fn or(self, others: &Self) -> Self {
        if self.is_empty() { others.clone() } else { self }
    }

    pub fn changed(&self, change: impl Fn(&mut World)) -> Self {
        let mut changed = Self::default();
        for mut world in self.iter().cloned() {
            change(&mut world);
            changed.add(&world);
        }
        changed
    }

    /// One state that stands for them all.
    pub fn merged(&self) -> Self {
        let merged = self.iter().cloned().reduce(|mut merged, world| {
            merged.merge(&world);
            merged
        });
        Self(merged.into_iter().collect())
    }
}

impl From<World> for Worlds {
    fn from(world: World) -> Self {
        Self(smallvec::smallvec![world])
    }
}
