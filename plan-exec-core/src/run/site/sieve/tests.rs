use super::*;

const CHECKS_ENDED: Timestamp = Timestamp::UNIX_EPOCH;

fn untracked(paths: &[&str]) -> Vec<FileChange> {
    let change = |path: &&str| FileChange {
        path: RawPath(path.as_bytes().to_vec()),
        origin: Origin::New { changed_at: Some(CHECKS_ENDED) },
        staged: false,
        unstaged: true,
    };
    paths.iter().map(change).collect()
}

fn after_checks_made(paths: &[&str]) -> Sieve {
    let mut litter = Litter::default();
    litter.gather(&untracked(paths), Some(CHECKS_ENDED));
    Sieve::new(litter, Vec::new())
}

fn work(sieve: &Sieve, paths: &[&str]) -> Vec<String> {
    sieve.sort(&untracked(paths)).work.iter().map(|change| change.path.text().into()).collect()
}

#[test]
fn a_new_file_beside_a_checks_output_is_work() {
    let sieve = after_checks_made(&["out/report.xml"]);
    assert_eq!(work(&sieve, &["out/report.xml", "out/feature.rs"]), ["out/feature.rs"]);
}

#[test]
fn generated_directories_are_left_out_whole() {
    let sieve = after_checks_made(&["web/node_modules/a/index.js"]);
    let later = ["web/node_modules/b.js", "target/CACHEDIR.TAG", "target/x", "a/__pycache__/a.pyc"];
    assert!(work(&sieve, &later).is_empty());
}

#[test]
fn a_file_that_the_task_names_is_work_even_if_a_check_made_it_first() {
    let sieve =
        after_checks_made(&["Cargo.lock", "log"]).asked_for_in("Add `Cargo.lock` and a login");
    assert_eq!(work(&sieve, &["Cargo.lock", "log"]), ["Cargo.lock"]);
}

#[test]
fn a_file_made_after_the_checks_ended_is_not_theirs() {
    let mut changes = untracked(&["mine.txt"]);
    changes[0].origin = Origin::New { changed_at: Some(Timestamp::MAX) };
    let mut litter = Litter::default();
    litter.gather(&changes, Some(CHECKS_ENDED));
    assert_eq!(litter.paths().count(), 0);
}

#[test]
fn secrets_stay_out_even_when_asked_for() {
    let sieve = Sieve::fresh().asked_for_in("Write .env");
    assert_eq!(work(&sieve, &[".env", "api/.env.local", ".env.example"]), [".env.example"]);
}
