//! Access to stored secrets, OAuth sign-ins, tokens for the HTTP endpoint, and the redaction of all three.

mod desktop_session;
mod http_tokens;
pub mod oauth;
mod redactor;
mod secret_manager;

pub use desktop_session::{DesktopSession, get_dbus_socket_path};
pub use http_tokens::{HttpTokens, generate_token, hash_token};
pub use redactor::Redactor;
pub use secret_manager::{KeyLocator, SecretManager, SecretValues, convert_secrets_error};
