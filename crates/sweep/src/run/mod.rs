//! Does the work that the store lacks.

mod drawing;
mod fitting;
mod forecast;
mod freshness;

use std::path::Path;

use welfare_tables::{Error, Result};

pub use self::forecast::Forecast;
use crate::announcement::Announced;
use crate::experiment::Experiment;
use crate::external::Programs;
use crate::observer::Observer;
use crate::plan::{Plan, Shard};
use crate::publish::{Publisher, check_strangers};
use crate::store::{Folder, Manifest, Store, remove_if_present};
use crate::work::{Tidy, Work};

/// What a sweep had to do.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Outcome {
    /// The estimators that it fitted.
    pub fitted: u64,
    /// The replicates that it drew.
    pub drawn: u64,
    /// The replicates that it found in the store.
    pub reused: u64,
}

/// An experiment, or one shard of it, and the folder that its results go to.
pub struct Sweep<'a> {
    experiment: &'a Experiment,
    folder: Folder,
    shard: Option<Shard>,
    tidy: Tidy,
}

impl<'a> Sweep<'a> {
    /// Touches no file.
    pub fn new(experiment: &'a Experiment, folder: &Path, shard: Option<Shard>) -> Self {
        Self { experiment, folder: Folder::new(folder), shard, tidy: |_| Ok(Vec::new()) }
    }

    /// Has `tidy` called just before the summary gives way to one with other content.
    #[must_use]
    pub fn before_replacing(self, tidy: Tidy) -> Self {
        Self { tidy, ..self }
    }

    /// Refuses a folder that this sweep may not use. It writes nothing.
    fn admit(&self) -> Result<()> {
        self.folder.admit(&self.experiment.name, &self.experiment.text)?;
        check_strangers(&self.folder)
    }

    /// The plan, under the keys that the store has in force for users' estimators.
    fn plan(&self, store: &Store) -> Result<Plan> {
        Ok(Plan::new(self.experiment, &freshness::generations(self.experiment, store)?))
    }

    /// Does what is missing on rayon's threads and, unless this is a shard, publishes the results.
    ///
    /// The process may be killed at any moment. A later run goes on from the last finished piece.
    pub fn run(&self, observer: &dyn Observer) -> Result<Outcome> {
        self.admit()?;
        if let Some(notice) = self.folder.marker_notice()? {
            observer.notice(notice);
        }
        self.folder.claim(&self.experiment.name, &self.experiment.text)?;
        let waiting = || observer.notice("another sweep is running in this folder; waiting for it to end");
        let _lock = self.shard.is_none().then(|| self.folder.lock(waiting)).transpose()?;
        let prefix = match self.shard {
            Some(shard) => format!("shard-{}-of-{}-", shard.index, shard.count),
            None => "sweep-".into(),
        };
        let mut store = Store::open(&self.folder, &prefix)?;
        let plan = self.plan(&store)?;
        let mut announced = Announced::new(&self.folder, self.experiment, &plan, self.shard)?;
        let outcome = self.complete(&mut store, plan, &mut announced, observer);
        // Some bad settings show only when they are fitted, drawn or summarised. The earlier results then stand.
        if let Err(Error::Input(_)) = outcome {
            announced.retract()?;
        }
        outcome
    }

    fn complete(
        &self,
        store: &mut Store,
        mut plan: Plan,
        announced: &mut Announced,
        observer: &dyn Observer,
    ) -> Result<Outcome> {
        let (experiment, folder) = (self.experiment, &self.folder);
        // Keys do not change what work costs, so these shares serve a plan with new keys too.
        let (shares, programs) = (plan.shares_of(self.shard), Programs::new(&experiment.estimators));
        let fitted = fitting::compute(Work { experiment, folder, plan: &plan, observer }, store, &shares, self.shard)?;
        store.settle();
        let (wanted, drawn) = programs.run(observer, || {
            if freshness::retire_stale_work(
                Work { experiment, folder, plan: &plan, observer },
                store,
                &shares,
                &programs,
            )? {
                store.settle();
                plan = self.plan(store)?;
                announced.amend(&plan)?;
            }
            let work = Work { experiment, folder, plan: &plan, observer };
            let (wanted, gaps) = drawing::find_gaps(work, store, &shares)?;
            store.notices().difference(&Manifest::read(folder).reported).for_each(|notice| observer.notice(notice));
            Ok((wanted, drawing::draw(work, store, &gaps, &programs)?))
        })?;
        store.settle();
        store.sync()?;
        if self.shard.is_none() {
            Publisher::new(Work { experiment, folder, plan: &plan, observer }, store, self.tidy)?.publish()?;
            remove_if_present(&folder.standing())?;
        }
        Ok(Outcome { fitted, drawn, reused: wanted - drawn })
    }
}
