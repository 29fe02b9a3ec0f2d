//! What a run reads from the user's checkout, once, at its start.

use std::collections::BTreeMap;

use camino::Utf8Path;

use super::Located;
use crate::Refusal;
use crate::config::Config;
use crate::engine::{Engine, Error};
use crate::id::Digest;
use crate::plan::{self, Imported, MAX_BYTES, Plan};
use crate::ports::{FileError, Source};
use crate::prompt::{self, Prompts};
use crate::run::{Check, Draft, PROJECT_FILES, infer_checks};

const MAX_TEMPLATE_BYTES: usize = 64 * 1024;
const MAX_PROJECT_FILE_BYTES: usize = 256 * 1024;

impl Engine {
    /// Reads and parses the plan at `path`.
    pub async fn read_plan(&self, path: &Utf8Path) -> Result<Plan, Refusal> {
        self.read_draft(path, false).await.map(|draft| draft.plan)
    }

    pub(in crate::engine) async fn read_draft(
        &self,
        path: &Utf8Path,
        import: bool,
    ) -> Result<Draft, Refusal> {
        let text = self.read_text(path, MAX_BYTES).await?;
        let (text, path) = (text.ok_or_else(|| Refusal::NoPlan(path.to_owned()))?, path.to_owned());
        if !import {
            return Plan::parse(&text).map(Draft::of).map_err(|faults| Refusal::InvalidPlan {
                path,
                text,
                faults,
            });
        }
        let Imported { plan, changes } =
            plan::import(&text).map_err(|cause| Refusal::NotImportable { path, cause })?;
        Ok(Draft {
            plan,
            file: Digest::of(text),
            changes: changes.iter().map(ToString::to_string).collect(),
        })
    }

    pub(super) async fn read_text(
        &self,
        path: &Utf8Path,
        max_bytes: usize,
    ) -> Result<Option<String>, Refusal> {
        let unusable =
            |why: FileError| Refusal::UnusableFile { path: path.to_owned(), why: why.to_string() };
        self.files.read(path, max_bytes).await.map_err(unusable)
    }

    /// The checks that a run of `plan` would freeze, in the checkout at `root`.
    pub async fn checks_for(&self, root: &Utf8Path, plan: &Plan, config: &Config) -> Vec<Check> {
        Check::freeze(plan.checks(), &config.checks, &self.infer_checks(root).await, &[])
    }

    /// The checks that the files in `root` suggest, for a run that names none.
    pub async fn infer_checks(&self, root: &Utf8Path) -> Vec<String> {
        let mut files = BTreeMap::new();
        for name in PROJECT_FILES {
            match self.files.read(&root.join(name), MAX_PROJECT_FILE_BYTES).await {
                Ok(text) => files.extend(text.map(|text| (name, text))),
                // A lock file says all it has to by being there.
                Err(_) => files.extend([(name, String::new())]),
            }
        }
        infer_checks(&files)
    }

    pub(super) async fn read_prompts(
        &self,
        root: &Utf8Path,
        config: &Config,
    ) -> Result<Prompts, Error> {
        let (stages, mut own) = (config.stages(), BTreeMap::new());
        for name in Prompts::names(&stages) {
            let path = root.join(prompt::DIRECTORY).join(format!("{name}.md"));
            let text = self.read_text(&path, MAX_TEMPLATE_BYTES).await?;
            own.extend(
                text.map(|text| (name.to_owned(), text.trim_start_matches('\u{feff}').to_owned())),
            );
        }
        Ok(Prompts::new(own, &stages)?)
    }

    pub(super) async fn locate(&self, directory: &Utf8Path) -> Result<Source, Error> {
        let source = self.repository.locate(directory).await?;
        Ok(source.ok_or_else(|| Refusal::NotARepository(directory.to_owned()))?)
    }

    /// The file itself need not be there: a run in place may have been stopped while it was moved.
    pub(super) async fn locate_plan(&self, plan: &Utf8Path) -> Result<Located, Error> {
        let no_plan = || Refusal::NoPlan(plan.to_owned());
        let resolved = match self.files.resolve(plan).await? {
            Some(resolved) => resolved,
            None => {
                let directory =
                    plan.parent().filter(|it| !it.as_str().is_empty()).unwrap_or(".".into());
                let directory = self.files.resolve(directory).await?.ok_or_else(no_plan)?;
                directory.join(plan.file_name().ok_or_else(no_plan)?)
            }
        };
        let outside = || Refusal::NotARepository(resolved.clone());
        let set = self.files.list(&resolved).await?;
        let directory = if set.is_some() { Some(&*resolved) } else { resolved.parent() };
        let source = self.repository.locate(directory.ok_or_else(no_plan)?).await?;
        let source = source.ok_or_else(outside)?;
        let path = resolved.strip_prefix(&source.root).map_err(|_| outside())?.to_owned();
        if path.as_str().contains(char::is_control) || path.as_str().trim() != path {
            let why = "a commit trailer cannot hold its name; rename it".to_owned();
            return Err(Refusal::UnusableFile { path: resolved, why }.into());
        }
        Ok(Located { source, path, set })
    }
}
