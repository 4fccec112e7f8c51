//! The policy that a new user starts from.

/// Each language's starter, with the files that mark a project in that language.
const MARKS: [(&str, &[&str]); 4] = [
    ("rust", &["Cargo.toml"]),
    ("node", &["package.json"]),
    ("python", &["pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "Pipfile", "tox.ini"]),
    ("go", &["go.mod", "go.work"]),
];

/// The starters that fit a project, given the names of its files: `base`, and then one for each language.
pub fn starters_for<Name: AsRef<str>>(file_names: impl IntoIterator<Item = Name>) -> Vec<&'static str> {
    let names: Vec<Name> = file_names.into_iter().collect();
    let is_there = |mark: &&str| names.iter().any(|name| name.as_ref().eq_ignore_ascii_case(mark));
    let languages = MARKS.iter().filter(|(_, marks)| marks.iter().any(is_there)).map(|(starter, _)| *starter);
    ["base"].into_iter().chain(languages).collect()
}

/// The text of a first policy that uses `starters`.
pub fn first_policy(starters: &[&str]) -> String {
    let line = |starter: &&str| format!("use \"starter:{starter}\"\n");
    include_str!("../../policies/first.apxp").replacen(
        &line(&"base"),
        &starters.iter().map(line).collect::<String>(),
        1,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_language_of_a_project_brings_its_starter() {
        assert_eq!(starters_for(["README.md", "Cargo.toml.orig"]), ["base"]);
        assert_eq!(
            starters_for(["go.mod", "setup.py", "tox.ini", "Cargo.toml"]),
            ["base", "rust", "python", "go"]
        );
    }
}
