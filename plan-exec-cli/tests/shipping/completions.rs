//! `plan-exec completions`.

use std::process::Command;

use crate::support::{Output, Sandbox};

#[test]
fn every_shell_is_offered_the_listed_commands_and_no_hidden_one() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = sandbox.plan_exec(&["completions", shell]).exits(0);
        script.says("resume").says("retry-task").never_says("drive-in-background");
    }
    sandbox.plan_exec(&["completions", "csh"]).exits(2).says("bash");
}

#[test]
fn bash_completes_a_command_and_its_flags() {
    let sandbox = Sandbox::new();
    let script = sandbox.plan_exec(&["completions", "bash"]).exits(0).stdout;
    let complete = r#"
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        function=$(complete -p plan-exec | sed "s|.*-F ||; s| .*||")
        $function plan-exec "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[@]}""#;
    sandbox.write("complete.bash", script + complete);
    for (typed, offered) in [(&["repo"][..], "report\n"), (&["report", "--ht"], "--html\n")] {
        let mut bash = Command::new("bash");
        bash.arg(sandbox.repo.join("complete.bash")).arg("plan-exec").args(typed);
        assert_eq!(Output::of(&mut bash).exits(0).stdout, offered);
    }
}
