//! Opens versioned SQLite files, and reads typed values from their rows.

use crate::file_identity::FileIdentity;
use crate::get_unix_millis;
use postern_api::{Error, Result};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Row};
use serde::de::{DeserializeOwned, IntoDeserializer};
use std::path::PathBuf;

/// A database that is recreated if its file is deleted, and can be renamed if it is corrupt.
pub struct DatabaseFile {
    path: PathBuf,
    /// One script for each format version.
    migrations: &'static [&'static str],
    /// Runs after each opening. If it reports corruption, the file is renamed and a new one created.
    initialize: fn(&Connection) -> rusqlite::Result<()>,
    connection: Option<(Connection, Option<FileIdentity>)>,
}

impl DatabaseFile {
    /// The file is opened on first use.
    pub fn new(
        path: PathBuf,
        migrations: &'static [&'static str],
        initialize: fn(&Connection) -> rusqlite::Result<()>,
    ) -> Self {
        Self { path, migrations, initialize, connection: None }
    }

    /// Refuses a file that a newer version wrote, and leaves it unchanged.
    pub fn connect(&mut self) -> Result<&mut Connection> {
        self.connection.take_if(|(_, identity)| *identity != FileIdentity::read(&self.path));
        let opened = match self.connection.take() {
            Some(opened) => opened,
            None => (self.open_or_replace()?, FileIdentity::read(&self.path)),
        };
        Ok(&mut self.connection.insert(opened).0)
    }

    /// For a connection that is used only briefly.
    pub fn into_connection(mut self) -> Result<Connection> {
        self.open_or_replace()
    }

    fn open_or_replace(&mut self) -> Result<Connection> {
        let result = match self.open() {
            Err(OpenError::Sqlite(error)) if is_corruption(&error) => {
                self.rename_corrupt_file()?;
                self.open()
            }
            result => result,
        };
        result.map_err(|error| Error::failed(format!("cannot open {}: {error}", self.path.display())))
    }

    pub fn close(&mut self) -> Option<Connection> {
        self.connection.take().map(|(connection, _)| connection)
    }

    /// Renames the file, so that the next [`Self::connect`] creates an empty one. Returns the new path.
    pub fn rename_corrupt_file(&mut self) -> Result<PathBuf> {
        self.connection = None;
        let damaged_path = self.path.with_file_name(format!("damaged-{}.db", get_unix_millis()));
        for extension in ["db", "db-wal", "db-shm"] {
            let path = self.path.with_extension(extension);
            if path.exists() {
                std::fs::rename(path, damaged_path.with_extension(extension))?;
            }
        }
        tracing::error!(path = %self.path.display(), renamed_to = %damaged_path.display(), "the database is corrupt");
        Ok(damaged_path)
    }

    fn open(&self) -> Result<Connection, OpenError> {
        if !self.path.exists() {
            self.path.parent().map(std::fs::create_dir_all).transpose()?;
            // The log of a deleted database must not be applied to a new one.
            for path in ["db-wal", "db-shm"].map(|extension| self.path.with_extension(extension)) {
                if path.exists() {
                    std::fs::remove_file(path)?;
                }
            }
        }
        let mut connection = Connection::open(&self.path)?;
        let version_query =
            "SELECT user_version FROM pragma_user_version, (SELECT count(*) FROM sqlite_schema)";
        if connection.query_row(version_query, [], |row| row.get::<_, u32>(0))? as usize
            > self.migrations.len()
        {
            return Err(OpenError::NewerVersion);
        }
        connection.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
            PRAGMA secure_delete = ON; PRAGMA cache_size = -512; PRAGMA journal_size_limit = 8000000;",
        )?;
        migrate(&mut connection, self.migrations)?;
        (self.initialize)(&connection)?;
        Ok(connection)
    }
}

#[derive(Debug, thiserror::Error)]
enum OpenError {
    #[error("a newer version of Postern wrote it")]
    NewerVersion,
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub fn is_corruption(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

/// Applies the steps of `migrations` that follow the file's `user_version`, in one transaction.
fn migrate(connection: &mut Connection, migrations: &[&str]) -> rusqlite::Result<()> {
    let transaction = connection.transaction()?;
    let current_version: u32 = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
    for (version, migration) in (1_u32..).zip(migrations).skip(current_version as usize) {
        transaction.execute_batch(migration)?;
        transaction.pragma_update(None, "user_version", version)?;
    }
    transaction.commit()
}

/// Reads an enum variant that is stored as its serialized name.
pub fn read_enum_column<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    T::deserialize(row.get_ref(column)?.as_str()?.into_deserializer())
        .map_err(|error: serde::de::value::Error| to_conversion_error(column, error))
}

/// Reads a column of JSON text. NULL reads as `null`.
pub fn read_json_column<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str_or_null()?.unwrap_or("null"))
        .map_err(|error| to_conversion_error(column, error))
}

fn to_conversion_error(
    column: usize,
    error: impl std::error::Error + Send + Sync + 'static,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into())
}
