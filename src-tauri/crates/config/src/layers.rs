//! The user's file with a trusted workspace's laid over it.

use crate::{AgentEntry, ConfigFile, Layer, Place, Problem, ServerEntry, did_you_mean};
use indexmap::{IndexMap, IndexSet};
use postern_policy::{Profile, ProfileSpec};
use std::sync::Arc;

#[derive(Clone)]
pub struct Config {
    pub user: Arc<ConfigFile>,
    /// The trusted copy, never the file as it lies in the workspace.
    pub workspace: Option<Arc<ConfigFile>>,
    /// The copy of the nearest trusted workspace around it. It tightens the profiles that `workspace` does not have.
    pub enclosing: Option<Arc<ConfigFile>>,
}

impl Config {
    pub fn files(&self) -> impl Iterator<Item = &Arc<ConfigFile>> {
        std::iter::once(&self.user).chain(&self.workspace)
    }

    pub fn fault(&self) -> Option<&Problem> {
        self.files().find_map(|file| file.fault.as_ref())
    }

    /// A workspace's server replaces the user's of the same name.
    pub fn servers(&self) -> IndexMap<&str, (Layer, &Result<Arc<ServerEntry>, Problem>)> {
        let all = self
            .files()
            .flat_map(|file| file.servers.iter().map(|(name, entry)| (&**name, (file.layer, entry))));
        all.collect()
    }

    /// A workspace's agent replaces the user's of the same name.
    pub fn agents(&self) -> IndexMap<&str, (Layer, &Result<Arc<AgentEntry>, Problem>)> {
        self.files()
            .flat_map(|file| file.agents.iter().map(|(name, entry)| (&**name, (file.layer, entry))))
            .collect()
    }

    pub fn profile_names(&self) -> IndexSet<&str> {
        let written = self.files().flat_map(|file| file.profiles.keys().map(String::as_str));
        Profile::PRESETS.into_iter().chain(written).collect()
    }

    pub fn written_profile(
        &self,
        name: &str,
        layer: Layer,
    ) -> Result<Option<&(ProfileSpec, Place)>, &Problem> {
        let written = self.files().find(|file| file.layer == layer).and_then(|file| file.profiles.get(name));
        written.map(Result::as_ref).transpose()
    }

    pub fn profile(&self, name: &str) -> Result<Profile, Problem> {
        self.build_profile(name, None)
    }

    /// The profile as it would be with this table in that layer.
    pub fn profile_with(&self, name: &str, layer: Layer, spec: &ProfileSpec) -> Result<Profile, Problem> {
        self.build_profile(name, Some((layer, spec)))
    }

    fn build_profile(&self, name: &str, draft: Option<(Layer, &ProfileSpec)>) -> Result<Profile, Problem> {
        let spec = |layer| match draft {
            Some((drafted, spec)) if drafted == layer => Ok(Some(spec)),
            _ => self
                .written_profile(name, layer)
                .map(|found| found.map(|(spec, _)| spec))
                .map_err(Problem::clone),
        };
        let (user, workspace) = (spec(Layer::User)?, spec(Layer::Workspace)?);
        if let Some(fault) = self.fault() {
            return Err(fault.clone());
        }
        let unknown =
            || Err(format!("there is no profile `{name}`{}", did_you_mean(name, self.profile_names())));
        let file = self.user.path.to_string_lossy().into_owned();
        let profile = Profile::layered(name, user, workspace)
            .unwrap_or_else(unknown)
            .map_err(|message| Problem { file, line: None, key: None, message })?;
        match self.enclosing.as_ref().filter(|around| {
            workspace.is_none() && (around.fault.is_some() || around.profiles.contains_key(name))
        }) {
            Some(around) => {
                let there =
                    Self { user: self.user.clone(), workspace: Some(around.clone()), enclosing: None };
                Ok(profile.no_looser_than(
                    there.build_profile(name, draft.filter(|(layer, _)| *layer == Layer::User))?,
                ))
            }
            None => Ok(profile),
        }
    }
}
