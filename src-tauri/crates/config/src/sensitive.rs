//! Finds the values in a server's entry that look secret.

use crate::Target;
use crate::variables::has_variables;
use regex::{Captures, Regex};
use std::sync::LazyLock;

type Pattern = LazyLock<Option<Regex>>;

/// Well-known token formats, wherever they stand.
static TOKEN: Pattern = LazyLock::new(|| {
    let prefixes = "gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_(?:live|test)_|xox[abeprs]-|xapp-|AKIA|AIza|hf_|npm_|ntn_|secret_|lin_api_|figd_|sbp_|pst_|tvly-";
    Regex::new(&format!(r"(?-u)\b(?:(?:{prefixes})[\w-]{{16,}}|eyJ[\w-]{{8,}}\.[\w-]{{8,}}\.[\w-]+)")).ok()
});
static URL_PASSWORD: Pattern = LazyLock::new(|| Regex::new(r"(://[^/?#:@ ]*:)([^/?# ]+)(@)").ok());
/// The password in a Go MySQL DSN, `user:password@tcp(host)/database`.
static DSN_PASSWORD: Pattern =
    LazyLock::new(|| Regex::new(r"((?:^|[= ])[^:/@= ]*:)([^ ]+)(@(?:tcp[46]?|unix)\()").ok());
/// A key in place of a URL's user name, as in a Sentry DSN.
static URL_USER_KEY: Pattern = LazyLock::new(|| Regex::new(r"(?-u)(https?://)([\w-]{16,})([@:])").ok());
/// A web URL's origin and path.
static URL_PATH: Pattern = LazyLock::new(|| Regex::new(r#"((?:https?|wss?)://[^/?# "']+)(/[^?# "']+)"#).ok());
static UUID: Pattern =
    LazyLock::new(|| Regex::new(r"(?i)^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$").ok());
/// On these hosts, a random-looking path segment is a commit or a gist.
const CODE_HOSTS: [&str; 5] =
    ["github.com", "githubusercontent.com", "gitlab.com", "bitbucket.org", "codeberg.org"];
const MIN_PATH_TOKEN_BYTES: usize = 20;
/// `name=value` in a query or a connection string.
static PAIR: Pattern = LazyLock::new(|| Regex::new(r#"((?:^|[?&; ])([A-Za-z0-9_.-]+)=)([^&;# ]+)"#).ok());
/// `"name": "value"` in JSON that is passed as one value.
static MEMBER: Pattern = LazyLock::new(|| Regex::new(r#"("([A-Za-z0-9_.-]+)" *: *")((?:[^"\\]|\\.)+)"#).ok());

const SECRET_ENDINGS: [&str; 14] = [
    "accountkey",
    "secretkey",
    "token",
    "secret",
    "password",
    "passwd",
    "passphrase",
    "apikey",
    "accesskey",
    "privatekey",
    "credential",
    "credentials",
    "authorization",
    "cookie",
];
const SECRET_WORDS: [&str; 7] = ["key", "pass", "pwd", "pat", "auth", "sig", "bearer"];
/// `TOKEN_FILE` says where a secret is, and `AUTH_MODE` how it is used.
const PLAIN_ENDINGS: [&str; 14] = [
    "file", "path", "dir", "url", "uri", "endpoint", "name", "id", "type", "mode", "method", "limit", "user",
    "host",
];

/// `MAX_TOKENS` and `sortKey` are settings.
const PLAIN_QUALIFIERS: [&str; 10] =
    ["max", "min", "num", "input", "output", "public", "sort", "partition", "cache", "allowed"];

pub fn is_secret_name(name: &str) -> bool {
    let words = split_words(name);
    let is_secret_word = |word: &str| {
        SECRET_WORDS.contains(&word) || SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending))
    };
    let names_secret = words.iter().enumerate().any(|(index, word)| {
        let singular = word.strip_suffix('s').unwrap_or(word);
        let is_qualified = matches!(&**word, "key" | "keys" | "tokens")
            && words[..index].iter().any(|earlier| PLAIN_QUALIFIERS.contains(&&**earlier));
        // `PROJECT_KEYS` lists Jira projects.
        let lists_identifiers =
            word == "keys" && index > 0 && matches!(&*words[index - 1], "project" | "space");
        (is_secret_word(word) || is_secret_word(singular)) && !is_qualified && !lists_identifiers
    });
    names_secret && !words.last().is_some_and(|last| PLAIN_ENDINGS.contains(&&**last))
}

/// Splits `snake_case`, `kebab-case` and `camelCase` into lowercase words.
fn split_words(name: &str) -> Vec<String> {
    let mut words = Vec::new();
    for part in name.split(|c: char| !c.is_ascii_alphanumeric()) {
        let camel_case_words = part
            .as_bytes()
            .chunk_by(|left, right| !(left.is_ascii_lowercase() && right.is_ascii_uppercase()));
        words.extend(camel_case_words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()));
    }
    words
}

/// True if a URL path segment has a long run in which letter case and digits alternate as in random data.
fn is_random_segment(segment: &str) -> bool {
    let is_token_char = |c: char| c.is_ascii_alphanumeric() || "-_=:%".contains(c);
    let get_class = |byte: &u8| (byte.is_ascii_digit(), byte.is_ascii_uppercase());
    // A word in `camelCase` gives two changes of class, and is three or more letters long.
    let is_random_run = |run: &str| {
        let class_run_count =
            run.as_bytes().chunk_by(|left, right| get_class(left) == get_class(right)).count();
        let is_hexadecimal = run.bytes().all(|byte| byte.is_ascii_hexdigit());
        let has_digit = run.bytes().any(|byte| byte.is_ascii_digit());
        run.len() >= 12
            && (is_hexadecimal || class_run_count * 2 >= run.len() || (has_digit && class_run_count >= 6))
    };
    segment.len() >= MIN_PATH_TOKEN_BYTES
        && segment.chars().all(is_token_char)
        && !segment.bytes().all(|byte| byte.is_ascii_digit())
        && segment.split(|c: char| !c.is_ascii_alphanumeric()).any(is_random_run)
}

/// Puts what `replace(label, value)` returns in the place of each value that looks secret.
pub fn replace(target: &mut Target, replace: &mut dyn FnMut(&str, &str) -> String) {
    let mut finder = Finder(replace);
    match target {
        Target::Local { args, env, .. } => {
            env.iter_mut().for_each(|(name, value)| *value = finder.named(name, value));
            let mut flag = String::new();
            for arg in args {
                let next_flag =
                    if arg.starts_with('-') && !arg.contains('=') { arg.clone() } else { String::new() };
                *arg = finder.argument(&flag, arg);
                flag = next_flag;
            }
        }
        Target::Remote { url, headers, oauth } => {
            *url = finder.within("url", url);
            headers.iter_mut().for_each(|(name, value)| *value = finder.named(name, value));
            if let Some(secret) = oauth.as_mut().and_then(|oauth| oauth.client_secret.as_mut()) {
                *secret = finder.named("client_secret", secret);
            }
        }
    }
}

/// The command line or URL, fit to be shown.
pub fn redacted_line(target: &Target) -> String {
    let mut target = target.clone();
    replace(&mut target, &mut |_, _| "•••".to_owned());
    target.line()
}

/// Any line of text, fit to be shown.
pub fn redacted_text(text: &str) -> String {
    static SETTING: Pattern = LazyLock::new(|| {
        Regex::new(r#"(([A-Za-z0-9_.-]+)["']?(?: *[:=]|", *) *)("[^"]*"|'[^']*'|[^ ,"'\[\]{}]+)"#).ok()
    });
    let hide = |found: &Captures| {
        if is_secret_name(&found[2]) && !has_variables(&found[3]) {
            format!("{}\"•••\"", &found[1])
        } else {
            found[0].to_owned()
        }
    };
    rewrite(&SETTING, &Finder(&mut |_, _| "•••".to_owned()).within("", text), hide)
}

/// What a README has in the place of a real value.
pub fn is_placeholder(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    (value.starts_with('<') && value.ends_with('>'))
        || ["your_", "your-", "your "].iter().any(|start| value.starts_with(start))
}

struct Finder<'a>(&'a mut dyn FnMut(&str, &str) -> String);

impl Finder<'_> {
    fn argument(&mut self, flag: &str, arg: &str) -> String {
        let is_label = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        if !arg.starts_with('-') && is_secret_name(flag) {
            return self.named(flag, arg);
        }
        match arg.find(['=', ':']).filter(|at| is_label(&arg[..*at]) && is_secret_name(&arg[..*at])) {
            Some(at) => {
                let value = arg[at + 1..].trim_start();
                format!("{}{}", &arg[..arg.len() - value.len()], self.named(&arg[..at], value))
            }
            None => self.within("token", arg),
        }
    }

    /// A value under a name: secret as a whole if the name says so.
    fn named(&mut self, name: &str, value: &str) -> String {
        let is_setting = ["", "true", "false", "none", "0", "1"].contains(&&*value.to_ascii_lowercase());
        let is_token_count = name.to_ascii_lowercase().ends_with("tokens") && value.parse::<u32>().is_ok();
        let is_file = std::path::Path::new(value).is_absolute() && std::path::Path::new(value).exists();
        if !is_secret_name(name) || is_setting || is_token_count || is_file {
            return self.within(name, value);
        }
        match value.split_once(' ') {
            Some((scheme, token))
                if ["bearer", "basic", "token"].contains(&&*scheme.to_ascii_lowercase()) =>
            {
                format!("{scheme} {}", self.take(name, token))
            }
            _ => self.take(name, value),
        }
    }

    /// Secrets that are only a part of the text.
    fn within(&mut self, label: &str, text: &str) -> String {
        if text.contains("PRIVATE KEY-----") {
            return self.take(label, text);
        }
        let text = rewrite(&URL_PASSWORD, text, |found| {
            format!("{}{}@", &found[1], self.take("password", &found[2]))
        });
        let text = rewrite(&DSN_PASSWORD, &text, |found| {
            format!("{}{}{}", &found[1], self.take("password", &found[2]), &found[3])
        });
        let text = rewrite(&URL_USER_KEY, &text, |found| {
            // Before a colon this may be a host name with its port.
            if &found[3] == "@" || is_random_segment(&found[2]) {
                format!("{}{}{}", &found[1], self.take(label, &found[2]), &found[3])
            } else {
                found[0].to_owned()
            }
        });
        let text = rewrite(&URL_PATH, &text, |found| {
            let is_code_host = CODE_HOSTS.iter().any(|host| found[1].ends_with(host));
            // Elsewhere a UUID is more likely to identify a tenant or a document.
            let context = format!("{label} {}", &found[0]).to_ascii_lowercase();
            let is_uuid_secret =
                label == "url" || ["hook", "mcp", "/sse"].iter().any(|word| context.contains(word));
            let replace_segment = |segment: &str| {
                let is_uuid = UUID.as_ref().is_some_and(|uuid| uuid.is_match(segment));
                let is_secret = if is_uuid { is_uuid_secret } else { is_random_segment(segment) };
                if !is_code_host && is_secret { self.take(label, segment) } else { segment.to_owned() }
            };
            found[1].to_owned() + &found[2].split('/').map(replace_segment).collect::<Vec<_>>().join("/")
        });
        let mut pair = |found: &Captures| match is_secret_name(&found[2]) {
            true => format!("{}{}", &found[1], self.named(&found[2], &found[3])),
            false => found[0].to_owned(),
        };
        let text = rewrite(&MEMBER, &rewrite(&PAIR, &text, &mut pair), &mut pair);
        rewrite(&TOKEN, &text, |found| self.take(label, &found[0]))
    }

    fn take(&mut self, label: &str, value: &str) -> String {
        // `$${NAME}` is for the program to fill in.
        let is_passed_on = value
            .strip_prefix("$${")
            .and_then(|rest| rest.strip_suffix('}'))
            .is_some_and(crate::variables::is_name);
        if has_variables(value) || is_passed_on {
            value.to_owned()
        } else {
            (self.0)(label.trim_start_matches('-'), value)
        }
    }
}

fn rewrite(pattern: &Pattern, text: &str, with: impl FnMut(&Captures) -> String) -> String {
    pattern.as_ref().map_or_else(|| text.to_owned(), |pattern| pattern.replace_all(text, with).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ServerDraft;

    #[test]
    fn secrets_are_found_and_settings_are_left() {
        for (line, expected) in [
            ("x --api-key abc --port 80", "x --api-key ••• --port 80"),
            ("x --token=abc --token-file /t", "x --token=••• --token-file /t"),
            ("x -e DB_PASSWORD=abc -e GITHUB_TOKEN", "x -e DB_PASSWORD=••• -e GITHUB_TOKEN"),
            ("x postgres://me:p@ss@db/app", "x postgres://me:•••@db/app"),
            ("x 'Server=db;Password=abc;'", "x Server=db;Password=•••;"),
            ("x --header 'Authorization: Bearer abc'", "x --header 'Authorization: Bearer •••'"),
            (r#"x '{"apiKey":"abc"}'"#, r#"x '{"apiKey":"•••"}'"#),
            (
                "x --secretKey abc --sortKey name --maxTokens 5",
                "x --secretKey ••• --sortKey name --maxTokens 5",
            ),
            ("x 'AccountName=a;AccountKey=abc==;'", "x AccountName=a;AccountKey=•••;"),
            ("x 'app:p@ss@tcp(db:3306)/app'", "x app:•••@tcp(db:3306)/app"),
            ("x -e API_KEYS=a,b -e PUBLIC_KEY=c", "x -e API_KEYS=••• -e PUBLIC_KEY=c"),
            ("x https://3f9a1c7e5b2d48f6a0c4e8b1d7f3a952@o1.example/42", "x https://•••@o1.example/42"),
            (
                "x https://hooks.example/services/T0123/B0123/Wb4Xc8Vn2Mq6Lp0Zr5Ts9Yd3",
                "x https://hooks.example/services/T0123/B0123/•••",
            ),
            ("https://x.example/6f1c2a9e-3b7d-4c58-9a10-e2f4b6d8c0a1/mcp", "https://x.example/•••/mcp"),
            (
                "https://x.example/my-long-server-name-v2-production/mcp",
                "https://x.example/my-long-server-name-v2-production/mcp",
            ),
            (
                "https://x.example/getCustomerOrderHistory/mcp",
                "https://x.example/getCustomerOrderHistory/mcp",
            ),
            ("x http://internal-build-server:8080/mcp", "x http://internal-build-server:8080/mcp"),
            (
                "x https://github.com/a/b/tree/3f9a1c7e5b2d48f6a0c4e8b1d7f3a952",
                "x https://github.com/a/b/tree/3f9a1c7e5b2d48f6a0c4e8b1d7f3a952",
            ),
            (
                "x -e MINIMUM_TOKENS=100 -e JIRA_PROJECT_KEYS=A",
                "x -e MINIMUM_TOKENS=100 -e JIRA_PROJECT_KEYS=A",
            ),
            (
                "x https://login.example/6f1c2a9e-3b7d-4c58-9a10-e2f4b6d8c0a1/v2",
                "x https://login.example/6f1c2a9e-3b7d-4c58-9a10-e2f4b6d8c0a1/v2",
            ),
            ("x ghp_0123456789abcdefghij", "x •••"),
            ("x --token '${TOKEN}' --max-tokens 5", "x --token ${TOKEN} --max-tokens 5"),
            ("https://x.com/mcp?team=a&apiKey=abc", "https://x.com/mcp?team=a&apiKey=•••"),
        ] {
            assert_eq!(redacted_line(&ServerDraft::from_line(line).unwrap().target), expected);
        }
    }
}
