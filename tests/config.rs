//! Reading the global and the per-project config.

use apx::action::Grade;
use apx::finding::Source;
use apx::machine::config::{Config, Configs, Permissions, committed_settings};
use apx::machine::files::Reader;
use apx::machine::project::Project;
use serde_json::{Value, json};

use crate::support::{PROJECT_CONFIG, Scratch};

const STORED: &str = include_str!("fixtures/stored/config.json");

fn permissions(super_agent: Value) -> Permissions {
    Config::parse(&Source::new("c", json!({"super_agent": super_agent}).to_string())).unwrap().permissions
}

fn project(scratch: &Scratch) -> Project {
    Project::discover(&mut Reader::default(), &scratch.home, &scratch.project).unwrap()
}

#[test]
fn values_come_with_their_places() {
    let config = Config::parse(&Source::new("c", STORED)).unwrap();
    let mode = config.permissions.permission_mode.as_ref().unwrap();
    assert_eq!((mode.span.of(STORED), mode.line()), ("permiso", 11));
    assert_eq!(config.permissions.allowed_tools().collect::<Vec<_>>(), ["read_file"]);
    assert_eq!((config.permissions.risk_gate(), config.permissions.confirm_at()), (false, Grade::Medium));
    assert!(config.warnings().is_empty());
}

#[test]
fn null_and_empty_leave_a_key_to_the_layer_below() {
    let lower = permissions(
        json!({"permission_mode": "permiso", "allowed_tools": ["a"], "security_risk": {"confirm_at": "LOW"}}),
    );
    let upper = permissions(
        json!({"permission_mode": "", "allowed_tools": [], "security_risk": {"confirm_at": null}}),
    );
    let both = upper.over(&lower);
    assert_eq!((both.allowed_tools().count(), both.confirm_at(), both.risk_gate()), (0, Grade::Low, true));
    assert_eq!(both.permission_mode.unwrap().value, "permiso");
}

#[test]
fn a_custom_mode_counts_while_the_two_keys_agree() {
    let mode = |permissions: Permissions| {
        let root_of = |name: &str| match name {
            "plan" | "automatico" => Some("automatico"),
            "total" => Some("total"),
            _ => None,
        };
        permissions.mode(root_of).unwrap().value.clone()
    };
    let pair = |stored, custom| permissions(json!({"permission_mode": stored, "policy_mode": custom}));
    assert_eq!(mode(pair("automatico", "plan")), "plan");
    assert_eq!(mode(pair("", "plan")), "plan");
    assert_eq!(mode(pair("total", "plan")), "total");
    assert_eq!(mode(pair("total", "deleted")), "deleted");
    assert_eq!(mode(pair("typo", "plan")), "typo");
    assert_eq!(mode(pair("automatico", "").over(&pair("automatico", "plan"))), "automatico");
}

#[test]
fn every_fault_is_reported_where_it_is() {
    let faults = |text: &str| {
        let faults = Config::parse(&Source::new("c", text)).unwrap_err();
        faults.iter().map(|fault| format!("{} {}", fault.code, fault.span.of(text))).collect::<Vec<_>>()
    };
    assert_eq!(
        faults(
            r#"{"super_agent": {"allowed_tools": ["a", 1], "security_risk": {"enabled": "true", "confirm_at": "hgih"}}}"#
        ),
        ["wrong-type 1", "wrong-type \"true\"", "unknown-grade hgih"]
    );
    assert_eq!(faults(r#"{"super_agent": {}, "super_agent": {}}"#), ["duplicate-key \"super_agent\""]);
    assert_eq!(faults("[]"), ["wrong-type []"]);
    for text in ["", "{,}", "{} {}", "{\"a\": 1,}", "// c\n{}", "{'a': 1}", "{“a”: 1}", &"[".repeat(100_000)]
    {
        assert!(faults(text)[0].starts_with("invalid-json"), "{text:.20}");
    }
}

#[test]
fn keys_that_are_not_read_get_a_warning() {
    let text = r#"{"permission_mode": "permiso", "super_agent": {"permissionMode": 1, "name": 1, "security_risk": {"enable": true}}}"#;
    let warnings = Config::parse(&Source::new("c", text)).unwrap().warnings();
    let found: Vec<_> =
        warnings.iter().map(|warning| (warning.span.of(text), warning.replacement.as_deref())).collect();
    assert_eq!(
        found,
        [("permission_mode", None), ("permissionMode", Some("permission_mode")), ("enable", Some("enabled"))]
    );

    let scratch = Scratch::new();
    scratch.write(".apc/config.json", r#"{"super_agent": {"model": "m", "permission_mode": "total"}}"#);
    scratch.write(".apc/policy.apxp", "allow any");
    assert_eq!(committed_settings(&mut Reader::default(), &project(&scratch)).len(), 2);
}

#[test]
fn a_borrowed_id_cannot_redirect_an_engine() {
    let scratch = Scratch::new();
    scratch.write("~/.apx/config.json", STORED);
    scratch.write(PROJECT_CONFIG, r#"{"engines": {"openai": {"base_url": "http://own", "api_key": null}}}"#);
    let engine = || {
        let configs = Configs::load(&mut Reader::default(), &scratch.home, &project(&scratch)).unwrap();
        configs.json().unwrap()["engines"]["openai"].clone()
    };
    assert_eq!(engine()["base_url"], "https://llm.example/v1");
    scratch.link("~/alias", ".");
    scratch
        .write("~/.apx/config.json", STORED.replace("/srv/other", scratch.path("~/alias").to_str().unwrap()));
    assert_eq!(engine(), json!({"base_url": "http://own", "api_key": "café"}));
}
