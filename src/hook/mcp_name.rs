//! Takes `server__tool` apart again, as Claude Code and Codex join it.

/// Places at which a name is tried apart.
const MOST_SPLITS: usize = 4;

/// Each server and tool that `joined` could mean, the likeliest first. `server` is its real name, if the client tells.
pub(super) fn meanings(joined: &str, server: Option<&str>) -> Vec<(String, String)> {
    let splits =
        joined.match_indices("__").filter_map(|(at, _)| Some((joined.get(..at)?, joined.get(at + 2..)?)));
    let splits = splits.filter(|(server, tool)| !server.is_empty() && !tool.is_empty()).take(MOST_SPLITS);
    let letters = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "");
    if let Some(server) = server
        && let Some((spelt, tool)) = splits.clone().find(|(spelt, _)| letters(spelt) == letters(server))
    {
        let mut meanings = vec![(server.to_owned(), tool.to_owned()), (spelt.to_owned(), tool.to_owned())];
        meanings.dedup();
        return meanings;
    }
    // Codex writes `-` as `_`.
    let spellings = |name: &str| {
        [Some(name.to_owned()), name.contains('_').then(|| name.replace('_', "-"))].into_iter().flatten()
    };
    splits
        .flat_map(|(server, tool)| {
            spellings(server).flat_map(move |server| spellings(tool).map(move |tool| (server.clone(), tool)))
        })
        .collect()
}
