//! Every situation, as the list and the detail view show it.

use plan_exec_core::testing::situations;

use super::{Overview, detail};

#[test]
fn the_list() {
    let overview =
        Overview { runs: situations(), unreadable: Vec::new(), hidden: 0, problems: Vec::new() };
    insta::assert_snapshot!(overview.render().plain());
}

#[test]
fn the_detail_view() {
    let each = situations()
        .into_iter()
        .map(|run| format!("==== {:?}\n{}\n", run.verdict.situation, detail(&run).plain()));
    insta::assert_snapshot!(each.collect::<String>());
}
