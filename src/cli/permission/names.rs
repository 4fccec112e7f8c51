//! The modes that a config may name.

use crate::finding::Finding;
use crate::machine::card::Autonomy;
use crate::machine::config::Permissions;
use crate::machine::located::Located;
use crate::text::{nearest, one_of, shortened};

/// Each mode by name, with the built-in mode at its root.
pub struct Modes(Vec<(String, Autonomy)>);

impl Modes {
    /// The modes that exist on this machine.
    pub fn load() -> Self {
        Self(Autonomy::ALL.map(|mode| (mode.name().to_owned(), mode)).into())
    }

    /// The built-in mode that this one is or extends.
    pub fn root_of(&self, name: &str) -> Option<Autonomy> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, root)| *root)
    }

    /// The key that names the mode, if any does. An unknown name is an error.
    pub fn chosen<'a>(&self, permissions: &'a Permissions) -> Result<Option<&'a Located<String>>, Finding> {
        match permissions.mode(|name| self.root_of(name).map(Autonomy::name)) {
            Some(mode) if self.root_of(&mode.value).is_none() => {
                let help = format!("run `apx permission set MODE` with {}", one_of(self.names()));
                let message = format!("unknown mode `{}`", shortened(&mode.value, 60));
                Err(mode.error("unknown-mode", message, help).suggesting(nearest(&mode.value, self.names())))
            }
            mode => Ok(mode),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(name, _)| name.as_str())
    }
}
