//! Whether SQL only reads, whichever of the common databases runs it.

use sqlparser::ast::{
    BinaryOperator, Expr, ObjectName, Query, SetExpr, Statement, TableFactor, Visit, Visitor,
};
use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};
use std::ops::ControlFlow;

const MAX_TEXT_BYTES: usize = 256 << 10;
/// A chain of operators becomes a tree as deep as it is long, and dropping that tree recurses.
const MAX_TOKEN_COUNT: usize = 8192;

/// Keywords that start a SQL Server statement which can change data or session state.
const STATEMENT_KEYWORDS: &str = "alter backup begin bulk checkpoint commit create dbcc declare delete deny disable \
    drop dump enable exec execute go grant insert kill load merge receive reconfigure restore revert revoke rollback \
    save send set setuser shutdown truncate update updatetext use waitfor writetext";
/// Keywords after which a statement is incomplete, so that the next word is a name.
const OPERAND_KEYWORDS: &str =
    "and as by distinct else from having join not on or select show then when where";

const HARMLESS_FUNCTIONS: &str = "abs acos age array array_agg array_length array_position array_to_string ascii asin \
    atan atan2 avg bit_and bit_length bit_or bool_and bool_or btrim cardinality cbrt ceil ceiling char char_length \
    character_length chr coalesce col_description concat concat_ws corr cos count cume_dist curdate current_catalog \
    current_database current_date current_schema current_time current_timestamp current_user curtime database date \
    date_add date_format date_part date_sub date_trunc datediff datetime day dayofweek degrees dense_rank every exp \
    first_value floor format format_type from_unixtime generate_series glob greatest group_concat grouping hex hour if \
    ifnull iif initcap instr isnull json json_agg json_array json_array_elements json_array_length json_build_array \
    json_build_object json_each json_extract json_group_array json_group_object json_object json_object_agg json_tree \
    json_type json_valid jsonb_agg jsonb_array_elements jsonb_array_elements_text jsonb_array_length jsonb_build_array \
    jsonb_build_object jsonb_each jsonb_each_text jsonb_object_agg jsonb_object_keys jsonb_pretty jsonb_typeof julianday \
    lag last_value lead least left length like ln localtime localtimestamp locate log log10 log2 lower lpad ltrim \
    make_date make_interval max md5 min minute mod mode month now nth_value ntile nullif obj_description octet_length \
    percent_rank percentile_cont percentile_disc pg_relation_size pg_size_pretty pg_total_relation_size pg_typeof pi \
    position pow power pragma_foreign_key_list pragma_index_list pragma_table_info printf quote radians rand random rank \
    regexp_match regexp_matches regexp_replace regexp_split_to_array replace reverse right round row row_number \
    row_to_json rpad rtrim second session_user sign sin split_part sqlite_version sqrt starts_with stddev stddev_pop \
    stddev_samp str_to_date strftime string_agg string_to_array strpos substr substring substring_index sum tan time \
    timestampdiff to_char to_date to_json to_jsonb to_number to_timestamp total translate trim trunc typeof unicode \
    unix_timestamp unixepoch unnest upper user var_pop var_samp variance version week year";

/// `None` if it does not parse, or if databases would disagree on where its strings and comments end.
pub(crate) fn is_read_only(text: &str) -> Option<bool> {
    if text.len() > MAX_TEXT_BYTES || splits_differently(text) {
        return None;
    }
    let dialects: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}];
    dialects.into_iter().filter_map(|dialect| is_read_only_in_dialect(dialect, text)).reduce(|a, b| a && b)
}

fn is_read_only_in_dialect(dialect: &dyn Dialect, text: &str) -> Option<bool> {
    let tokens = Tokenizer::new(dialect, text).tokenize().ok()?;
    let significant = || tokens.iter().filter(|token| !matches!(token, Token::Whitespace(_)));
    if significant().count() > MAX_TOKEN_COUNT {
        return None;
    }
    if has_undelimited_statement(&tokens) {
        return Some(false);
    }
    let written = significant()
        .collect::<Vec<_>>()
        .split(|token| **token == Token::SemiColon)
        .filter(|part| !part.is_empty())
        .count();
    let statements = Parser::new(dialect).with_tokens(tokens.clone()).parse_statements().ok()?;
    // The parser stops at a stray `END` without an error, leaving the rest unread.
    (written > 0 && written == statements.len()).then(|| statements.visit(&mut Reads).is_continue())
}

/// SQL Server needs no `;` between statements, so it executes what other databases parse as an alias:
/// `SELECT 'a' DELETE FROM t`.
fn has_undelimited_statement(tokens: &[Token]) -> bool {
    let is_listed = |token: &Token, keywords: &str| {
        matches!(token, Token::Word(word) if word.quote_style.is_none()
            && keywords.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(&word.value)))
    };
    // Databases disagree about where the number ends in `1eDELETE`, `0xDELETE` and `$1DELETE`.
    let has_ambiguous_number = tokens.array_windows().any(|pair| match pair {
        [Token::Number(..) | Token::HexStringLiteral(_), Token::Word(_)] => true,
        [Token::Placeholder(name), _] => name.contains(char::is_alphabetic),
        _ => false,
    });
    let significant_tokens: Vec<&Token> =
        tokens.iter().filter(|token| !matches!(token, Token::Whitespace(_))).collect();
    let starts_statement = |index: usize| {
        use Token::{Comma, Div, Eq, Gt, GtEq, LParen, Lt, LtEq, Minus, Neq, Period, Plus};
        let (previous, token) = (significant_tokens[index - 1], significant_tokens[index]);
        let expects_operand = matches!(
            previous,
            Period | Comma | LParen | Eq | Neq | Lt | Gt | LtEq | GtEq | Plus | Minus | Div
        ) || is_listed(previous, OPERAND_KEYWORDS);
        let is_index_hint = is_listed(token, "use")
            && significant_tokens.get(index + 1).is_some_and(|next| is_listed(next, "index key"));
        is_listed(token, STATEMENT_KEYWORDS) && !expects_operand && !is_index_hint
    };
    has_ambiguous_number || (1..significant_tokens.len()).any(starts_statement)
}

fn splits_differently(text: &str) -> bool {
    let after = |mark: &'static str| text.split(mark).skip(1);
    let escaped_quote = text.contains("\\'") || text.contains("\\\"");
    let runnable_or_nested_comment =
        after("/*").any(|rest| rest.starts_with(['!', 'M']) || !rest.contains("*/"));
    let tight_dashes = after("--").any(|rest| rest.starts_with(|c: char| !c.is_whitespace()));
    let hash_comment = text.split_once('#').is_some_and(|(_, rest)| rest.trim_end().contains('\n'));
    let is_tag = |text: &str| text.chars().all(|c| c.is_alphanumeric() || c == '_');
    let dollar_quote = after("$").zip(after("$").skip(1)).any(|(between, _)| is_tag(between));
    let quote_in_name = after("[")
        .any(|rest| rest.split(']').next().is_some_and(|name| name.matches('\'').count() % 2 == 1))
        || after("`").step_by(2).any(|name| name.contains(['\'', '"', ';', '(']));
    let lone_return = text.replace("\r\n", "").contains(['\r', '\0']);
    escaped_quote
        || runnable_or_nested_comment
        || tight_dashes
        || hash_comment
        || dollar_quote
        || quote_in_name
        || lone_return
}

struct Reads;

fn require(only_reads: bool) -> ControlFlow<()> {
    if only_reads { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
}

fn is_harmless(function: &ObjectName) -> bool {
    let name = function.to_string().to_ascii_lowercase();
    let name = name.strip_prefix("pg_catalog.").unwrap_or(&name);
    HARMLESS_FUNCTIONS.split(' ').any(|known| known == name)
}

fn is_file_name(table_name: &str) -> bool {
    table_name.contains('/') || (table_name.starts_with('\'') && table_name.contains('.'))
}

fn selects_only(body: &SetExpr) -> bool {
    let mut pending = vec![body];
    while let Some(body) = pending.pop() {
        match body {
            SetExpr::SetOperation { left, right, .. } => pending.extend([&**left, &**right]),
            SetExpr::Select(select) if select.into.is_none() => {}
            SetExpr::Query(_) | SetExpr::Values(_) => {}
            _ => return false,
        }
    }
    true
}

impl Visitor for Reads {
    type Break = ();

    fn pre_visit_statement(&mut self, statement: &Statement) -> ControlFlow<()> {
        use Statement::*;
        // What an `EXPLAIN` explains is visited in its turn.
        require(matches!(
            statement,
            Query(_)
                | Explain { .. }
                | ExplainTable { .. }
                | ShowTables { .. }
                | ShowColumns { .. }
                | ShowDatabases { .. }
                | ShowSchemas { .. }
                | ShowViews { .. }
                | ShowCreate { .. }
        ))
    }

    fn pre_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        require(query.locks.is_empty() && selects_only(&query.body))
    }

    fn pre_visit_table_factor(&mut self, table: &TableFactor) -> ControlFlow<()> {
        require(match table {
            TableFactor::Table { name, args: Some(_), .. } | TableFactor::Function { name, .. } => {
                is_harmless(name)
            }
            TableFactor::Table { name, with_hints, .. } => {
                // DuckDB reads `FROM 'a.csv'` from a file or a URL, and other hints than `NOLOCK` take locks.
                !is_file_name(&name.to_string())
                    && with_hints.iter().all(|hint| hint.to_string().eq_ignore_ascii_case("nolock"))
            }
            TableFactor::Derived { .. } | TableFactor::NestedJoin { .. } | TableFactor::UNNEST { .. } => true,
            _ => false,
        })
    }

    fn pre_visit_expr(&mut self, expression: &Expr) -> ControlFlow<()> {
        require(match expression {
            Expr::Function(function) => is_harmless(&function.name),
            // Oracle, Snowflake and MariaDB advance a sequence with `sequence.NEXTVAL`.
            Expr::CompoundIdentifier(parts) => {
                !parts.iter().any(|part| part.value.eq_ignore_ascii_case("nextval"))
            }
            Expr::BinaryOp { op, .. } => {
                !matches!(op, BinaryOperator::Assignment | BinaryOperator::PGCustomBinaryOperator(_))
            }
            _ => true,
        })
    }
}
