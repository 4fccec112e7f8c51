//! The clients that apx has a hook for, and when they call it.

/// A program with its own agent loop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Client {
    /// Claude Code
    ClaudeCode,
    /// Codex CLI
    Codex,
    /// Gemini CLI
    Gemini,
}

/// A moment at which a client calls its hook.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// A tool is about to run.
    BeforeTool,
    /// The client is about to ask a person, most often for leave to step outside its sandbox.
    PermissionRequest,
}

impl Client {
    /// Every client.
    pub const ALL: [Self; 3] = [Self::ClaudeCode, Self::Codex, Self::Gemini];

    /// Its name on the command line, and as `client` in a policy.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
        }
    }

    /// Its name in a sentence.
    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
        }
    }

    /// The events that apx answers, with the client's names for them. The first is [`Event::BeforeTool`].
    pub fn events(self) -> &'static [(Event, &'static str)] {
        match self {
            Self::ClaudeCode => &[(Event::BeforeTool, "PreToolUse")],
            Self::Codex => {
                &[(Event::BeforeTool, "PreToolUse"), (Event::PermissionRequest, "PermissionRequest")]
            }
            Self::Gemini => &[(Event::BeforeTool, "BeforeTool")],
        }
    }
}
