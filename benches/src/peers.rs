//! One decision, and loading, beside Cedar and Regorus. Each gets its best form and a request that is already built.

use std::collections::{HashMap, HashSet};
use std::hint::black_box;

use apx::analysis::Trial;
use apx::policy::Policy;
use apx::{Call, Verdict};
use cedar_policy as cedar;
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;

use crate::Outcome;
use crate::inputs::mixed_rules;
use crate::timing::{heading, medians, shown};

/// Rule `n` is about the program `task{n}`. Every fourth denies it, and the others allow it.
fn denies(n: usize) -> bool {
    n % 4 == 3
}

fn apx_rules(count: usize) -> String {
    (0..count).map(|n| format!("{} run \"task{n}\"\n", if denies(n) { "deny" } else { "allow" })).collect()
}

fn cedar_rules(count: usize) -> String {
    (0..count)
        .map(|n| {
            format!(
                "{}(principal, action, resource) when {{ context.program == \"task{n}\" }};\n",
                if denies(n) { "forbid" } else { "permit" }
            )
        })
        .collect()
}

fn checked(text: &str) -> Outcome<Policy> {
    Policy::from_text("bench.apxp", text).map_err(|faults| format!("{faults:?}").into())
}

/// Cedar with two policies, which look the program up in sets on the principal.
fn cedar_table(count: usize, programs: &[String]) -> Outcome<impl Fn(usize) -> Verdict> {
    let policies: cedar::PolicySet =
        "permit(principal, action, resource) when { principal.allowed.contains(context.program) };
        forbid(principal, action, resource) when { principal.denied.contains(context.program) };"
            .parse()?;
    let set = |denied: bool| {
        cedar::RestrictedExpression::new_set(
            (0..count)
                .filter(|n| denies(*n) == denied)
                .map(|n| cedar::RestrictedExpression::new_string(format!("task{n}"))),
        )
    };
    let agent: cedar::EntityUid = r#"Agent::"a""#.parse()?;
    let attributes = HashMap::from([("allowed".to_owned(), set(false)), ("denied".to_owned(), set(true))]);
    let entities = cedar::Entities::from_entities(
        [cedar::Entity::new(agent.clone(), attributes, HashSet::new())?],
        None,
    )?;
    let request = |program: &String| -> Outcome<cedar::Request> {
        let context = cedar::Context::from_pairs([(
            "program".to_owned(),
            cedar::RestrictedExpression::new_string(program.clone()),
        )])?;
        Ok(cedar::Request::new(
            agent.clone(),
            r#"Action::"run""#.parse()?,
            r#"Shell::"s""#.parse()?,
            context,
            None,
        )?)
    };
    let (requests, authorizer) =
        (programs.iter().map(request).collect::<Outcome<Vec<_>>>()?, cedar::Authorizer::new());
    Ok(move |at: usize| {
        let response = authorizer.is_authorized(&requests[at], &policies, &entities);
        match response.decision() {
            cedar::Decision::Allow => Verdict::Allow,
            cedar::Decision::Deny if response.diagnostics().reason().next().is_some() => Verdict::Deny,
            cedar::Decision::Deny => Verdict::Ask,
        }
    })
}

/// Regorus with one rule that looks the program up in its data: compiled for its virtual machine, and interpreted.
fn regorus_table(count: usize, programs: &[String]) -> Outcome<impl FnMut(usize, bool) -> Outcome<Verdict>> {
    const RULE: &str = "data.gate.verdict";
    let table: serde_json::Map<_, _> =
        (0..count).map(|n| (format!("task{n}"), if denies(n) { "deny" } else { "allow" }.into())).collect();
    let data = regorus::Value::from_json_str(&serde_json::json!({"rules": table}).to_string())?;
    let mut engine = regorus::Engine::new();
    engine.add_policy(
        "gate.rego".into(),
        "package gate\ndefault verdict := \"ask\"\nverdict := data.rules[input.program]".into(),
    )?;
    engine.add_data(data.clone())?;
    let mut machine = RegoVM::new();
    machine.load_program(
        Compiler::compile_from_policy(&engine.clone().compile_with_entrypoint(&RULE.into())?, &[RULE])
            .map_err(|error| error.to_string())?,
    );
    machine.set_data(data)?;
    let inputs = programs
        .iter()
        .map(|program| regorus::Value::from_json_str(&serde_json::json!({"program": program}).to_string()));
    let inputs = inputs.collect::<Result<Vec<_>, _>>()?;
    Ok(move |at: usize, is_compiled: bool| {
        let verdict = if is_compiled {
            machine.set_input(inputs[at].clone());
            machine.execute()?
        } else {
            engine.set_input(inputs[at].clone());
            engine.eval_rule(RULE.to_owned())?
        };
        Ok(Verdict::named(verdict.as_string()?).ok_or("no verdict")?)
    })
}

pub fn decision() -> Outcome {
    heading(&["One decision: rules", "apx", "Cedar", "Regorus", "Faster than the better by (target: 2x)"]);
    for count in [10, 100, 1000, 10_000] {
        // A fifth of the programs have no rule.
        let numbers: Vec<usize> = (0..64).map(|at| at * 7919 % (count + count / 4)).collect();
        let programs: Vec<String> = numbers.iter().map(|n| format!("task{n}")).collect();
        let wanted: Vec<Verdict> = numbers
            .iter()
            .map(|n| {
                if *n >= count {
                    Verdict::Ask
                } else if denies(*n) {
                    Verdict::Deny
                } else {
                    Verdict::Allow
                }
            })
            .collect();
        let policy = checked(&apx_rules(count))?;
        let trial = Trial::new(&policy, None, "", None);
        let evaluator = trial.evaluator();
        let calls: Vec<_> =
            programs.iter().map(Call::shell).map(|call| (evaluator.read(&call), call)).collect();
        let (cedar, mut compiled, mut interpreted) = (
            cedar_table(count, &programs)?,
            regorus_table(count, &programs)?,
            regorus_table(count, &programs)?,
        );
        let all = |decide: &mut dyn FnMut(usize) -> Outcome<Verdict>| {
            wanted.iter().enumerate().try_for_each(|(at, wanted)| {
                if decide(black_box(at))? == *wanted { Ok(()) } else { Err("the engines disagree".into()) }
            })
        };
        let [apx, cedar, compiled, interpreted] = medians(
            101,
            4,
            [
                &mut || all(&mut |at| Ok(evaluator.judge(&calls[at].1, &calls[at].0).verdict)),
                &mut || all(&mut |at| Ok(cedar(at))),
                &mut || all(&mut |at| compiled(at, true)),
                &mut || all(&mut |at| interpreted(at, false)),
            ],
        )?
        .map(|time| time / 64.0);
        let regorus = compiled.min(interpreted);
        println!(
            "| {count} | {} | {} | {} | {:.1}x |",
            shown(apx),
            shown(cedar),
            shown(regorus),
            cedar.min(regorus) / apx
        );
    }
    Ok(())
}

pub fn load() -> Outcome {
    heading(&["Loading: rules", "apx", "Cedar", "Faster by (target: 3x)", "apx, mixed rules"]);
    for count in [100, 1000, 10_000] {
        let (ours, theirs, mixed) = (apx_rules(count), cedar_rules(count), mixed_rules(count));
        let [apx, cedar, mixed] = medians(
            (20_000 / count).max(9),
            1,
            [
                &mut || checked(&ours).map(drop),
                &mut || Ok(theirs.parse::<cedar::PolicySet>().map(drop)?),
                &mut || checked(&mixed).map(drop),
            ],
        )?;
        println!("| {count} | {} | {} | {:.1}x | {} |", shown(apx), shown(cedar), cedar / apx, shown(mixed));
    }
    Ok(())
}
