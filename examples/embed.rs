//! Runs a plan from a program of your own: `embed STATE_DIRECTORY PLAN AGENT`.

use std::error::Error;

use plan_exec_core::config::Config;
use plan_exec_core::engine::Start;
use plan_exec_providers::{bridge, local_engine};

fn main() -> Result<(), Box<dyn Error>> {
    // Each operation is watched by a second copy of this program, which must find that out first.
    bridge::supervise_if_asked();

    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [home, plan, agent] = arguments.as_slice() else {
        return Err("usage: embed STATE_DIRECTORY PLAN AGENT".into());
    };
    let engine = local_engine(&camino::absolute_utf8(home)?);
    let config = Config { agent: Some(agent.clone()), ..Config::default() };

    // Any executor will do. After a crash, the same call carries on where the run stopped.
    let report = futures::executor::block_on(async {
        let run = engine.start(Start::new(plan, config)).await?.drive().await?;
        Ok::<_, plan_exec_core::Error>(engine.report(&run).await?)
    })?;

    println!("{} on {}: {}", report.status, report.branch, report.verdict.summary);
    if let Some(next) = report.verdict.next {
        println!("next: {next}");
    }
    Ok(())
}
