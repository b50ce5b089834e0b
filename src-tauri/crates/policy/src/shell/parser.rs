//! Extracts every command of a Bash line, including those in substitutions, subshells and loops.

use std::borrow::Cow;
use tree_sitter::{Node, Parser};

const MAX_LINE_BYTES: usize = 64 << 10;
/// The grammar takes quadratic time in the length of a pipeline. See [`replace_long_pipelines`].
const MAX_PIPE_COUNT: usize = 256;

pub(crate) struct ShellLine {
    /// The words of each command, without its variable assignments and redirections. Never empty.
    pub commands: Vec<Vec<Word>>,
    /// The files that the line redirects to or from.
    pub redirect_targets: Vec<Word>,
    /// True if the line only chains its commands: no assignment, expansion, control flow or redirection to a file.
    pub is_simple: bool,
}

pub(crate) struct Word {
    /// With quotes and escapes removed. Expansions and wildcards stay as written.
    pub text: String,
    /// False if the shell would still expand the word, as it does `*.rs` or `$HOME`.
    pub is_literal: bool,
}

impl Word {
    pub fn as_literal(&self) -> Option<&str> {
        self.is_literal.then_some(&self.text)
    }
}

/// Returns `None` if `line` has no command, or if a shell might parse it differently.
pub(crate) fn parse_line(line: &str) -> Option<ShellLine> {
    // The grammar treats these as separators, and a shell does not.
    let is_unusual_whitespace =
        |c: char| (c.is_control() || c.is_whitespace() || c == '\u{feff}') && !matches!(c, ' ' | '\t' | '\n');
    // A line continuation after a space cannot join two words.
    let joins_words = line.matches("\\\n").count() > line.matches(" \\\n").count();
    let has_escaped_whitespace = joins_words || line.contains("\\ ") || line.contains("\\\t");
    if line.len() > MAX_LINE_BYTES || line.contains(is_unusual_whitespace) || has_escaped_whitespace {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let tree = parser.parse(&*replace_long_pipelines(line)?, None)?;
    if tree.root_node().has_error() {
        return None;
    }

    let mut parsed =
        ShellLine { commands: Vec::new(), redirect_targets: Vec::new(), is_simple: !line.contains("\\\n") };
    // Nested substitutions repeat their text in each enclosing word, so the total is limited.
    let mut remaining_bytes = 8 * MAX_LINE_BYTES;
    let mut pending_nodes = vec![tree.root_node()];
    while let Some(node) = pending_nodes.pop() {
        let text = line.get(node.byte_range())?;
        let mut children = get_children(node);
        match node.kind() {
            "command" => {
                remaining_bytes = remaining_bytes.checked_sub(text.len())?;
                let is_word = |child: &&Node| {
                    child.kind() != "variable_assignment" && !child.kind().ends_with("redirect")
                };
                let words = children.iter().filter(is_word).map(|child| parse_word(*child, line));
                parsed.commands.push(words.collect::<Option<_>>()?);
            }
            "declaration_command" | "unset_command" => {
                parsed.is_simple = false;
                parsed
                    .commands
                    .push(children.iter().map(|child| parse_word(*child, line)).collect::<Option<_>>()?);
            }
            "file_redirect" => {
                remaining_bytes = remaining_bytes.checked_sub(text.len())?;
                parsed.add_redirect(node, line)?;
                children.retain(|child| child.is_named() && child.kind() != "file_descriptor");
            }
            "heredoc_redirect" => {
                parsed.is_simple = false;
                if node.child_by_field_name("argument").is_some() {
                    return None;
                }
                let delimiter = children.iter().find(|child| child.kind() == "heredoc_start")?;
                let is_expanded = !line.get(delimiter.byte_range())?.contains(['\'', '"', '\\']);
                // The grammar misses some substitutions in a here-document.
                if is_expanded && has_substitution(text) {
                    return None;
                }
                children.retain(|child| child.kind() != "heredoc_body");
            }
            "raw_string" | "comment" => {}
            // A substitution that the grammar left as plain text.
            _ if node.is_named() && children.is_empty() && has_substitution(text) => return None,
            "word" if text.contains('\n') => return None,
            "word" | "number" | "string_content" => parsed.is_simple &= !text.contains('$'),
            "program"
            | "list"
            | "pipeline"
            | "redirected_statement"
            | "command_name"
            | "concatenation"
            | "string"
            | "&&"
            | "||"
            | ";"
            | "|"
            | "&"
            | "\"" => {}
            _ => parsed.is_simple = false,
        }
        // The grammar and a shell can disagree about where a comment starts.
        parsed.is_simple &= node.kind() != "comment";
        pending_nodes.extend(children.into_iter().rev());
    }
    (!parsed.commands.is_empty()).then_some(parsed)
}

impl ShellLine {
    fn add_redirect(&mut self, node: Node, line: &str) -> Option<()> {
        let targets: Vec<Node> = node.children_by_field_name("destination", &mut node.walk()).collect();
        // In `git > x push`, the grammar attaches `push` to the redirection.
        let [target] = targets[..] else { return None };
        let target = parse_word(target, line)?;
        let duplicates_descriptor = get_children(node).iter().any(|child| child.kind() == ">&")
            && matches!(target.as_literal(), Some("1" | "2"));
        if !duplicates_descriptor && target.as_literal() != Some("/dev/null") {
            self.is_simple = false;
            self.redirect_targets.push(target);
        }
        Some(())
    }
}

/// Past [`MAX_PIPE_COUNT`], replaces each `|` with `;`. That separates the same commands at the same byte offsets,
/// and parses in linear time. Returns `None` if the replacement could alter a here-document's delimiter, or
/// hide a syntax error.
fn replace_long_pipelines(line: &str) -> Option<Cow<'_, str>> {
    if line.matches('|').count() <= MAX_PIPE_COUNT {
        return Some(line.into());
    }
    let is_replaceable = !line.contains("<<") && !line.trim_end().ends_with('|');
    is_replaceable.then(|| line.replace("||", "&&").replace('|', ";").into())
}

fn has_substitution(text: &str) -> bool {
    text.contains('`') || text.contains("$(")
}

fn get_children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

fn parse_word(node: Node, line: &str) -> Option<Word> {
    let text = line.get(node.byte_range())?;
    let strip_quotes = || text.get(1..text.len().checked_sub(1)?);
    let word = match node.kind() {
        // The placeholder of `find -exec`.
        _ if text == "{}" => Word { text: text.to_owned(), is_literal: true },
        "command_name" | "concatenation" => {
            let parts = get_children(node).into_iter().map(|child| parse_word(child, line));
            let parts = parts.collect::<Option<Vec<_>>>()?;
            let is_literal = parts.iter().all(|part| part.is_literal);
            Word { text: parts.into_iter().map(|part| part.text).collect(), is_literal }
        }
        "raw_string" => Word { text: strip_quotes()?.to_owned(), is_literal: true },
        "string" => Word { text: strip_quotes()?.to_owned(), is_literal: !text.contains(['$', '`', '\\']) },
        kind if matches!(kind, "word" | "number") || !node.is_named() => Word {
            text: text.replace('\\', ""),
            is_literal: !text
                .strip_prefix("~/")
                .unwrap_or(text)
                .contains(['\\', '*', '?', '[', '{', '~', '$']),
        },
        _ => Word { text: text.to_owned(), is_literal: false },
    };
    Some(word)
}
