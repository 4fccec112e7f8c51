//! Checks the built-in catalog and stores it ready to use, so that its size costs nothing at start-up.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::action::catalog::compile::compile;
use crate::action::catalog::entry::{ClientTool, Tool, Variables, first_slot};
use crate::action::catalog::phrase::Phrase;
use crate::{Outcome, files};

pub fn store(out: &Path) -> Outcome {
    let paths = files("policies/commands", "toml")?;
    let texts = paths.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
    let programs = compile(&texts.iter().map(String::as_str).collect::<Vec<_>>(), &|_| None);
    for ((file, span), message) in &programs.faults {
        println!(
            "cargo::error={}:{}: {message}",
            paths[*file].display(),
            texts[*file][..span.start].matches('\n').count() + 1
        );
    }
    let (mut tools, mut aliases) = (BTreeMap::new(), BTreeMap::new());
    for (name, written) in
        toml::from_str::<BTreeMap<String, WrittenTool>>(&fs::read_to_string("policies/tools.toml")?)?
    {
        aliases.extend(written.aliases.iter().map(|alias| (alias.clone(), name.clone())));
        tools.insert(
            name.clone(),
            written.compile(&name).map_err(|fault| format!("policies/tools.toml: {name}: {fault}"))?,
        );
    }
    let code = table(out, "PROGRAMS", "Entry", &programs.entries, &programs.aliases)?
        + &table(out, "TOOLS", "Tool", &tools, &aliases)?
        + &table(out, "CLIENT_TOOLS", "ClientTool", &client_tools(&tools)?, &BTreeMap::new())?;
    fs::write(out.join("catalog.rs"), code)?;
    let variables: Variables = toml::from_str(&fs::read_to_string("policies/variables.toml")?)?;
    Ok(fs::write(out.join("variables.bin"), postcard::to_allocvec(&variables)?)?)
}

/// The tools in `policies/clients`, each under `client/name`.
fn client_tools(tools: &BTreeMap<String, Tool>) -> Outcome<BTreeMap<String, ClientTool>> {
    let mut all = BTreeMap::new();
    for path in files("policies/clients", "toml")? {
        let client = path.file_stem().unwrap_or_default().to_string_lossy();
        for (name, written) in
            toml::from_str::<BTreeMap<String, WrittenClientTool>>(&fs::read_to_string(&path)?)?
        {
            for name in written.aliases.iter().chain([&name]) {
                let tool = written.clone().compile(name, tools);
                let tool = tool.map_err(|fault| format!("{}: {name}: {fault}", path.display()))?;
                all.insert(format!("{client}/{name}"), tool);
            }
        }
    }
    Ok(all)
}

/// Writes the values to a file, and gives the code of the `Table` that finds them.
fn table<T: Serialize>(
    out: &Path,
    name: &str,
    kind: &str,
    values: &BTreeMap<String, T>,
    aliases: &BTreeMap<String, String>,
) -> Outcome<String> {
    let (mut bytes, mut starts, mut numbers) = (Vec::new(), Vec::new(), BTreeMap::new());
    for (key, value) in values {
        numbers.insert(key, starts.len());
        starts.push(bytes.len());
        bytes.extend(postcard::to_allocvec(value)?);
    }
    for (alias, key) in aliases {
        numbers.insert(
            alias,
            *numbers.get(key).ok_or_else(|| format!("`{alias}` stands for `{key}`, which has no entry"))?,
        );
    }
    fs::write(out.join(name), bytes)?;
    let (mut names, mut index, mut owners) = (String::new(), Vec::new(), Vec::new());
    let mut slots = vec![u16::MAX; (2 * numbers.len()).next_power_of_two()];
    for (key, number) in numbers {
        let free = (first_slot(key, slots.len())..)
            .map(|slot| slot % slots.len())
            .find(|slot| slots[*slot] == u16::MAX);
        slots[free.ok_or("the table is full")?] = u16::try_from(index.len())?;
        owners.extend(values.contains_key(key).then_some(index.len()));
        index.push([names.len(), names.len() + key.len(), number]);
        names.push_str(key);
    }
    let (mut code, count) = (String::new(), starts.len());
    writeln!(
        code,
        "static DECODED_{name}: [OnceLock<Option<Box<{kind}>>>; {count}] = [const {{ OnceLock::new() }}; {count}];"
    )?;
    writeln!(
        code,
        "pub(super) static {name}: Table<{kind}> = Table {{ names: {names:?}, index: &{index:?}, slots: &{slots:?}, starts: &{starts:?}, owners: &{owners:?},"
    )?;
    writeln!(
        code,
        "    bytes: include_bytes!(concat!(env!(\"OUT_DIR\"), \"/{name}\")), decoded: &DECODED_{name} }};"
    )?;
    Ok(code)
}

/// A table of `policies/tools.toml`, whose first lines describe the keys.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenTool {
    does: String,
    args: BTreeMap<String, String>,
    defaults: BTreeMap<String, String>,
    unless: Option<(String, Vec<String>, Box<WrittenTool>)>,
    command: Vec<String>,
    mcp: Option<[String; 3]>,
    aliases: Vec<String>,
}

impl WrittenTool {
    fn compile(mut self, name: &str) -> Result<Tool, String> {
        let args = self.args.into_iter().map(|(argument, phrase)| {
            let default = self.defaults.remove(&argument);
            Ok((argument, Phrase::parse(&phrase)?, default))
        });
        let args = args.collect::<Result<_, String>>()?;
        let unless = match self.unless {
            Some((argument, values, other)) => Some((argument, values, Box::new(other.compile(name)?))),
            None => None,
        };
        Ok(Tool {
            name: name.to_owned(),
            does: Phrase::parse(&self.does)?,
            args,
            unless,
            command: self.command,
            mcp: self.mcp,
        })
    }
}

/// A table of a file in `policies/clients`.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenClientTool {
    tool: Option<String>,
    pass: BTreeMap<String, String>,
    drop: Vec<String>,
    split: Vec<String>,
    reading: Option<WrittenTool>,
    confirms: bool,
    aliases: Vec<String>,
}

impl WrittenClientTool {
    fn compile(self, name: &str, tools: &BTreeMap<String, Tool>) -> Result<ClientTool, String> {
        let Self { tool, pass, mut drop, split, reading, confirms, .. } = self;
        match (tool.as_ref().map(|tool| tools.get(tool)), &reading) {
            (Some(None), _) | (None, None) => return Err("it needs a `tool` of policies/tools.toml".into()),
            (Some(Some(shared)), None) => {
                let named = shared.args.iter().map(|(argument, ..)| argument);
                let switch = shared.unless.iter().map(|(argument, ..)| argument);
                drop.extend(named.chain(switch).chain(shared.mcp.iter().flatten()).cloned());
            }
            (_, Some(_)) => {}
        }
        drop.extend(pass.values().cloned());
        let reading = reading.map(|reading| reading.compile(tool.as_deref().unwrap_or(name))).transpose()?;
        Ok(ClientTool { tool, pass: pass.into_iter().collect(), drop, split, reading, confirms })
    }
}
