//! The permission keys of one config file, and how one file's lie over another's.

use jsonc_parser::ast::Object;

use crate::action::Grade;
use crate::machine::card::Autonomy;
use crate::machine::json::Fields;
use crate::machine::located::Located;
use crate::text::{nearest, one_of, shortened};

/// What a config says under `super_agent`. `None` leaves a key to the layer below, or to its default.
#[derive(Clone, Debug, Default)]
pub struct Permissions {
    /// `permission_mode`, as written. Whether such a mode exists is the policy's to say.
    pub permission_mode: Option<Located<String>>,
    /// `policy_mode`: a custom mode. [`Permissions::mode`] says whether it counts.
    pub policy_mode: Option<Located<String>>,
    /// `allowed_tools`, as written.
    pub allowed_tools: Option<Located<Vec<Located<String>>>>,
    /// `security_risk.enabled`.
    pub risk_gate: Option<Located<bool>>,
    /// `security_risk.confirm_at`.
    pub confirm_at: Option<Located<Grade>>,
    /// `security_risk.confirm_unknown`.
    pub confirm_unknown: Option<Located<bool>>,
}

impl Permissions {
    /// These settings laid over `lower`, key by key.
    pub fn over(&self, lower: &Self) -> Self {
        fn either<T: Clone>(upper: &Option<T>, lower: &Option<T>) -> Option<T> {
            upper.as_ref().or(lower.as_ref()).cloned()
        }
        // The two mode keys are one choice: a layer that names a mode does not inherit a custom one.
        let inherited = if self.permission_mode.is_some() { &None } else { &lower.policy_mode };
        Self {
            permission_mode: either(&self.permission_mode, &lower.permission_mode),
            policy_mode: either(&self.policy_mode, inherited),
            allowed_tools: either(&self.allowed_tools, &lower.allowed_tools),
            risk_gate: either(&self.risk_gate, &lower.risk_gate),
            confirm_at: either(&self.confirm_at, &lower.confirm_at),
            confirm_unknown: either(&self.confirm_unknown, &lower.confirm_unknown),
        }
    }

    /// The key that names the mode; `None` means the default. `root_of` gives the built-in mode at the root
    /// of a mode, or `None` if there is no such mode.
    ///
    /// `policy_mode` counts while `permission_mode` is its root: if not, the Node APX has changed the mode
    /// since. An unknown name in either key is the one returned, for the caller to report.
    pub fn mode<'a>(&self, root_of: impl Fn(&str) -> Option<&'a str>) -> Option<&Located<String>> {
        let stored = self.permission_mode.as_ref();
        let name = stored.map_or(Autonomy::default().name(), |mode| &mode.value);
        let counts = |custom: &&Located<String>| {
            root_of(name).is_some() && root_of(&custom.value).is_none_or(|root| root == name)
        };
        self.policy_mode.as_ref().filter(counts).or(stored)
    }

    /// The names in `allowed_tools`.
    pub fn allowed_tools(&self) -> impl Iterator<Item = &str> {
        self.allowed_tools.iter().flat_map(|list| &list.value).map(|tool| tool.value.as_str())
    }

    /// Whether the risk gate is on, as it is by default.
    pub fn risk_gate(&self) -> bool {
        self.risk_gate.as_ref().is_none_or(|on| on.value)
    }

    /// The grade from which the risk gate asks: HIGH by default.
    pub fn confirm_at(&self) -> Grade {
        self.confirm_at.as_ref().map_or(Grade::High, |grade| grade.value)
    }

    /// Whether the risk gate asks about an ungraded call, as it does by default.
    pub fn confirm_unknown(&self) -> bool {
        self.confirm_unknown.as_ref().is_none_or(|on| on.value)
    }

    pub(super) fn read(fields: &mut Fields<'_>, root: &Object<'_>) -> Self {
        let agent = fields.object(Some(root), "super_agent");
        let risk = fields.object(agent, "security_risk");
        Self {
            permission_mode: fields.text(agent, "permission_mode"),
            policy_mode: fields.text(agent, "policy_mode"),
            allowed_tools: fields.texts(agent, "allowed_tools"),
            risk_gate: fields.flag(risk, "enabled"),
            confirm_at: fields.text(risk, "confirm_at").and_then(|word| grade(fields, &word)),
            confirm_unknown: fields.flag(risk, "confirm_unknown"),
        }
    }
}

fn grade(fields: &mut Fields<'_>, word: &Located<String>) -> Option<Located<Grade>> {
    let grade = Grade::named(&word.value);
    if grade.is_none() {
        let names = Grade::ALL.map(Grade::name);
        let message = format!("unknown grade `{}`", shortened(&word.value, 60));
        let fault = word.error("unknown-grade", message, format!("`confirm_at` is {}", one_of(names)));
        fields.faults.push(fault.suggesting(nearest(&word.value, names)));
    }
    Some(Located::new(grade?, &word.source, word.span))
}
