//! Reads a patch in the `*** Begin Patch` format for the files that it changes.

use super::steps::Deed;
use crate::action::Effect;

/// What a patch does. One that names no file, or cannot be seen, might write any.
pub(super) fn deeds(patch: Option<&str>) -> Vec<Deed> {
    let mut deeds = Vec::new();
    // The tool trims a header before it reads it, so an indented one counts.
    for header in patch.into_iter().flat_map(str::lines).filter_map(|line| line.trim().strip_prefix("*** ")) {
        let Some((kind, path)) = header.split_once(':').map(|(kind, path)| (kind, path.trim().to_owned()))
        else {
            continue;
        };
        match kind {
            "Add File" | "Update File" => deeds.push(Deed::On(Effect::Write, Some(path))),
            "Delete File" => deeds.push(Deed::On(Effect::Delete, Some(path))),
            "Move to" => {
                if let Some(Deed::On(Effect::Write, Some(source))) =
                    deeds.pop_if(|last| matches!(last, Deed::On(Effect::Write, Some(_))))
                {
                    deeds.extend([Deed::On(Effect::Read, Some(source.clone())), Deed::Moves(source)]);
                }
                deeds.push(Deed::On(Effect::Write, Some(path)));
            }
            "Environment ID" => {}
            _ => deeds.push(Deed::On(Effect::Write, None)),
        }
    }
    if deeds.is_empty() { vec![Deed::On(Effect::Write, None)] } else { deeds }
}
