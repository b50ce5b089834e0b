//! Skills: folders with a `SKILL.md`, the user's and a trusted workspace's.

use crate::files::Place;
use crate::markdown::front_matter;
use crate::{Call, Group, Nothing, Outcome, Reach, Tool, blocking, fs};
use postern_policy::is_key_file;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub const FILE: &str = "SKILL.md";
const SKILL_DIRECTORIES: [&str; 2] = [".claude/skills", ".agents/skills"];

pub struct Skill {
    pub description: String,
    pub folder: PathBuf,
}

impl Skill {
    pub fn instructions(&self) -> Option<String> {
        let place = Place { real: self.folder.join(FILE), root: self.folder.clone() };
        Some(front_matter(&fs::read_lines(&place, 1, usize::MAX).ok()?).1)
    }
}

pub(crate) fn group() -> Group<Call> {
    let tools = vec![
        Tool::reads("list", "The skills that the user has: instructions for particular jobs.", list),
        Tool::reads("load", "A skill's instructions, or one of the other files in its folder.", load),
    ];
    Group { name: "skill", summary: "Instructions from SKILL.md folders", tools }
}

pub fn user_skills(home: &Path, postern_home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    SKILL_DIRECTORIES
        .map(|skill_directory| home.join(skill_directory))
        .into_iter()
        .chain([postern_home.join("skills")])
}

/// A workspace's skill takes the place of the user's of the same name.
pub fn all(reach: &Reach) -> BTreeMap<String, Skill> {
    let users = user_skills(&reach.grants.places.home, &reach.postern_home)
        .map(|skill_directory| (skill_directory, None));
    let workspace = reach.grants.workspace.as_deref().filter(|_| reach.trusted);
    let projects = workspace.into_iter().flat_map(|root| {
        SKILL_DIRECTORIES
            .iter()
            .chain(&[".postern/skills"])
            .map(move |skill_directory| (root.join(skill_directory), Some(root)))
    });
    let read = |folder: PathBuf, within: Option<&Path>| {
        let real = postern_config::real_path(&folder)
            .filter(|real| within.is_none_or(|root| real.starts_with(root)))?;
        let (head, _) =
            front_matter(&fs::read_lines(&Place { real: real.join(FILE), root: real.clone() }, 1, 200).ok()?);
        let name = head["name"].as_str().or(folder.file_name()?.to_str())?.to_owned();
        Some((
            name,
            Skill {
                description: head["description"].as_str().unwrap_or_default().trim().to_owned(),
                folder: real,
            },
        ))
    };
    users
        .chain(projects)
        .flat_map(|(skill_directory, within)| {
            skill_directory
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(move |entry| read(entry.path(), within))
        })
        .collect()
}

async fn list(call: Call, _: Nothing) -> Outcome {
    let lines: Vec<String> = blocking(move || Ok(all(&call.reach)))
        .await?
        .into_iter()
        .map(|(name, skill)| format!("{name}: {}", skill.description))
        .collect();
    Ok(if lines.is_empty() { "There are no skills.".into() } else { lines.join("\n") })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LoadInput {
    name: String,
    /// A file that the instructions name, relative to the skill's folder.
    file: Option<String>,
    /// The first line to give, counted from 1.
    offset: Option<usize>,
}

async fn load(call: Call, LoadInput { name, file, offset }: LoadInput) -> Outcome {
    blocking(move || {
        let Skill { folder, .. } =
            all(&call.reach).remove(&name).ok_or_else(|| format!("there is no skill `{name}`"))?;
        let file = file.as_deref().unwrap_or(FILE);
        let real = postern_config::real_path(&folder.join(file))
            .filter(|real| real.starts_with(&folder) && !is_key_file(real));
        let place = Place {
            real: real.ok_or_else(|| format!("{file} is not one of that skill's files"))?,
            root: folder,
        };
        fs::read_lines(&place, offset.unwrap_or(1).max(1), usize::MAX)
            .map_err(|error| format!("cannot read {file}: {error}"))
    })
    .await
}
