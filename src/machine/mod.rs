//! What this machine has stored: the config, projects, agent cards, grants, the log and approvals.

pub mod approvals;
pub mod audit;
pub mod card;
pub mod checkpoint;
pub mod config;
pub mod digest;
pub mod disk;
pub mod draft;
pub mod edit;
pub mod files;
pub mod gate;
pub mod grants;
pub mod history;
pub mod home;
pub(crate) mod json;
pub mod located;
pub mod log;
pub mod mask;
pub mod policy_files;
pub mod project;
pub mod rules;
pub mod scaffold;
pub mod workplace;
