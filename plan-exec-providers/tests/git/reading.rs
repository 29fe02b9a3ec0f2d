use std::assert_matches;

use futures::executor::block_on;
use plan_exec_core::id::BranchName;
use plan_exec_core::ports::{Checkout, Diff, Lineage, Repository, Source};
use plan_exec_providers::git::{git_dir, head};

use crate::sandbox::{Sandbox, assert_refused};

#[test]
fn a_checkout_is_found_from_any_directory_in_it_and_through_a_link() {
    let sandbox = Sandbox::new();
    sandbox.sh(&sandbox.root, "ln -s source/src link");
    let expected = Source {
        root: sandbox.source.clone(),
        repository: sandbox.source.join(".git"),
        branch: Some(BranchName::new("main")),
        head: Some(sandbox.tip()),
    };
    assert_eq!(block_on(sandbox.git.locate(&sandbox.root.join("link"))), Ok(Some(expected)));
    assert_eq!(block_on(sandbox.git.locate(&sandbox.root.join("nowhere"))), Ok(None));
}

#[test]
fn a_detached_head_has_no_branch_and_a_new_repository_no_commit() {
    let sandbox = Sandbox::new();
    sandbox.in_source("git checkout -q --detach; git init -q ../empty");
    let locate = |name| block_on(sandbox.git.locate(&sandbox.root.join(name))).unwrap().unwrap();
    assert_eq!((locate("source").branch, locate("source").head), (None, Some(sandbox.tip())));
    assert_eq!(
        (locate("empty").branch, locate("empty").head),
        (Some(BranchName::new("main")), None)
    );
}

#[test]
fn a_directory_inside_a_repository_is_not_taken_for_a_worktree() {
    let sandbox = Sandbox::built();
    let inside = sandbox.source.join("src");
    assert_eq!((git_dir(&inside), head(&inside)), (Ok(None), None));
    assert_refused(block_on(sandbox.git.changes(&inside)), "no git worktree");
    assert_eq!(git_dir(&sandbox.worktree), Ok(Some(sandbox.source.join(".git/worktrees/run"))));
    assert_eq!(head(&sandbox.worktree), Some(sandbox.tip()));
}

#[test]
fn variables_that_point_at_another_repository_are_ignored() {
    let mut sandbox = Sandbox::built();
    let other = sandbox.source.join(".git");
    let variables = [("GIT_DIR", other.clone()), ("GIT_INDEX_FILE", other.join("index"))];
    sandbox.git = sandbox.git.clone().with_variables(variables);
    sandbox.in_worktree("echo new >new");
    sandbox.stage(&["new"], &[]).unwrap();
    assert_eq!(sandbox.changes(), ["new new staged"]);
    assert_eq!(sandbox.in_source("git status --porcelain"), "");
}

#[test]
fn an_identity_is_missing_when_git_would_refuse_to_commit() {
    let sandbox = Sandbox::new();
    assert_eq!(block_on(sandbox.git.has_identity(&sandbox.source)), Ok(true));
    let nameless = sandbox.git.clone().with_variables([("GIT_COMMITTER_NAME", "")]);
    assert_eq!(block_on(nameless.has_identity(&sandbox.source)), Ok(false));
}

#[test]
fn branches_name_only_the_worktrees_that_exist() {
    let sandbox = Sandbox::built();
    sandbox.in_source(
        "git worktree add -q -b work-deleted ../deleted; rm -r ../deleted
         git pack-refs --all; git branch work-idle",
    );
    let listed = |prefix| {
        let branches = block_on(sandbox.git.branches(&sandbox.worktree, prefix)).unwrap();
        Vec::from_iter(branches.into_iter().map(|it| (it.name.to_string(), it.worktree)))
    };
    let work = ("work".into(), Some(sandbox.worktree.clone()));
    assert_eq!(listed("wo"), [work, ("work-deleted".into(), None), ("work-idle".into(), None)]);
    assert_eq!(listed("main"), [("main".into(), Some(sandbox.source.clone()))]);
}

#[test]
fn the_log_follows_first_parents_and_ends_where_a_shallow_clone_does() {
    let sandbox = Sandbox::new();
    sandbox.in_source(
        "git switch -qc side; git commit -q --allow-empty -m side; git switch -q main
         git commit -q --allow-empty -m second -m 'Key: value'; git merge -q --no-ff -m merge side
         git clone -q --depth 1 \"file://$PWD\" ../shallow",
    );
    let messages = |root: &str, limit| {
        let log = block_on(sandbox.git.log(&sandbox.root.join(root), &sandbox.tip(), limit));
        Vec::from_iter(log.unwrap().into_iter().map(|commit| commit.message))
    };
    assert_eq!(messages("source", 9), ["merge\n", "second\n\nKey: value\n", "first\n"]);
    assert_eq!(messages("source", 1), ["merge\n"]);
    assert_eq!(messages("shallow", 9), ["merge\n"]);
}

#[test]
fn the_fork_point_is_on_the_default_branch_unless_a_base_is_given() {
    let sandbox = Sandbox::new();
    sandbox.in_source(
        "git branch -m develop; git clone -q . ../clone; cd ../clone; git tag -am v1 v1
         git commit -q --allow-empty -m unpushed; git switch -qc topic; git commit -q --allow-empty -m topic",
    );
    let clone = sandbox.root.join("clone");
    let fork = |base| block_on(sandbox.git.fork_point(&clone, base)).unwrap();
    assert_eq!(fork(None).unwrap().as_str(), sandbox.sh(&clone, "git rev-parse develop"));
    assert_eq!(fork(Some("v1")), Some(sandbox.tip()));
    assert_eq!((fork(Some("nothing")), fork(Some("--all"))), (None, None));
    sandbox.sh(&clone, "git switch -q develop");
    assert_eq!(fork(None), Some(sandbox.tip()));
}

#[test]
fn a_file_at_a_commit_has_the_line_ends_of_a_checkout() {
    let sandbox = Sandbox::new();
    sandbox.in_source(
        "echo '*.md eol=crlf' >.gitattributes; printf 'x\\r\\n' >'src/план *.md'; printf '\\377' >binary
         git add .; git commit -qm plan",
    );
    let read =
        |path: &str| block_on(sandbox.git.file_at(&sandbox.source, &sandbox.tip(), path.into()));
    assert_eq!(read("src/план *.md"), Ok(Some("x\r\n".into())));
    assert_eq!((read("src"), read("a/b")), (Ok(None), Ok(None)));
    assert_refused(read("binary"), "as text");
}

#[test]
fn head_is_at_the_tip_then_ahead_then_diverged() {
    let sandbox = Sandbox::built();
    assert_matches!(sandbox.head().lineage, Lineage::AtTip(tip) if tip.id == sandbox.tip());

    sandbox.in_worktree("for n in 1 2 3; do git commit -q --allow-empty -m $n; done");
    let Lineage::Ahead { first, head } = sandbox.head().lineage else { panic!("not ahead") };
    assert_eq!((first.message.as_str(), head.message.as_str()), ("1\n", "3\n"));

    sandbox.in_worktree("git reset -q main; git commit -q --amend -m rewritten");
    assert_eq!(sandbox.head().lineage, Lineage::Diverged);

    sandbox.in_worktree("git merge -q --allow-unrelated-histories -m merge main");
    let Lineage::Ahead { first, .. } = sandbox.head().lineage else { panic!("not ahead") };
    assert_eq!(first.message, "rewritten\n");

    sandbox.in_worktree("git checkout -q --orphan unborn");
    assert_eq!(sandbox.head().lineage, Lineage::Diverged);
}

#[test]
fn another_repository_at_the_path_is_not_the_worktree() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.checkout(), Checkout::Missing);
    sandbox.in_source(&format!("git clone -q . {}", sandbox.worktree));
    assert_eq!(sandbox.checkout(), Checkout::Missing);
    assert_refused(sandbox.stage(&["a"], &[]), "no worktree of");
}

fn diff(sandbox: &Sandbox, without: &[&str], max_bytes: usize) -> Diff {
    let tree = sandbox.in_worktree("git add -A; git write-tree").parse().unwrap();
    let without = Vec::from_iter(without.iter().map(Into::into));
    block_on(sandbox.git.diff(&sandbox.worktree, &sandbox.tip(), &tree, &without, max_bytes))
        .unwrap()
}

#[test]
fn a_diff_is_the_same_whatever_the_user_has_configured() {
    let mut sandbox = Sandbox::built();
    assert_eq!(diff(&sandbox, &[], 100), Diff::default());
    sandbox.in_worktree("echo uno >a; mv src/lib src/é; printf '\\0' >binary; echo x >'*'");
    let plain = diff(&sandbox, &["*"], usize::MAX);
    assert_eq!(plain.files, ["a", "binary", "src/lib", "src/é"]);
    assert_eq!((plain.insertions, plain.deletions, plain.cut), (1, 1, false));
    assert!(plain.patch.starts_with("diff --git a/a b/a\n"), "{}", plain.patch);

    sandbox.in_worktree(
        "echo '* diff=odd' >~/attributes
         for setting in color.ui=always diff.noprefix=true diff.external=false diff.renames=false \\
             diff.odd.textconv=false diff.context=0 core.attributesFile=$HOME/attributes; do
             git config --global ${setting%=*} ${setting#*=}
         done",
    );
    sandbox.git = sandbox.git.clone().with_variables([("GIT_LITERAL_PATHSPECS", "1")]);
    assert_eq!(diff(&sandbox, &["*"], usize::MAX), plain);
}

#[test]
fn a_long_patch_is_cut_at_a_line_and_its_totals_are_whole() {
    let sandbox = Sandbox::built();
    sandbox.in_worktree("seq 100000 >long; echo last >z");
    let cut = diff(&sandbox, &[], 1000);
    assert!(cut.cut && cut.patch.ends_with('\n') && (990..=1000).contains(&cut.patch.len()));
    assert_eq!((cut.files, cut.insertions), (vec!["long".into(), "z".into()], 100_001));

    let whole = diff(&sandbox, &["long"], usize::MAX);
    assert_eq!(diff(&sandbox, &["long"], whole.patch.len()), whole);
}
