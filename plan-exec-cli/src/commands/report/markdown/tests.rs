use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::*;

#[test]
fn ordinary_words_read_as_they_were_written() {
    for text in ["Add the login form (part 2), then test it.", "$0.12", "1.5s", "Run `cargo test`"]
    {
        assert_eq!(words(text), text);
    }
}

#[test]
fn what_a_forge_would_act_on_becomes_code() {
    assert_eq!(
        words("Ask @team, fixes #12 GH-3 :tada: at https://a.invalid or www.b.invalid, $x$"),
        "Ask `@team,` fixes `#12` `GH-3` `:tada:` at `https://a.invalid` or `www.b.invalid,` `$x$`"
    );
}

#[test]
fn a_long_report_is_cut_between_lines_and_says_so() {
    let fitted = fit_for_a_pull_request(&"`@é`\n".repeat(MAX_BYTES));
    assert!(fitted.len() < 65_536);
    assert!(fitted.contains("`@é`\n\nCut here"));
}

/// The blocks that `markdown` opens, its prose, and all of its text.
fn read(markdown: &str) -> (Vec<String>, String, String) {
    let (mut blocks, mut prose, mut all) = (Vec::new(), String::new(), String::new());
    let options = Options::ENABLE_TABLES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_FOOTNOTES;
    for event in Parser::new_ext(markdown, options) {
        match event {
            Event::Text(text) => {
                prose += &text;
                all += &text;
            }
            Event::Code(text) => {
                prose.push(' ');
                all += &text;
            }
            Event::End(_) | Event::Start(Tag::Paragraph) => {}
            other => blocks.push(format!("{other:?}")),
        }
    }
    (blocks, prose, all)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Config::default() })]

    #[test]
    fn any_text_keeps_its_characters_and_adds_no_markup(
        text in r"([ -~\n]|[`|\\ ]|``|<b>|\[a\]\(b\)|&lt;|@a|://|www\.|1\. |- |---){0,12}",
        frame in prop::sample::select(&["{}", "- {}", "# {}", "| {} | b |\n|-|-|\n| {} | d |"][..]),
    ) {
        let bare = |text: &str| text.replace(['`', ' ', '\n'], "");
        let (own_blocks, _, own_text) = read(&frame.replace("{}", "\u{2603}"));
        for escaped in [words(&text), code(&text)] {
            let (blocks, prose, all) = read(&frame.replace("{}", &escaped));
            prop_assert_eq!(&blocks, &own_blocks, "{}", escaped);
            prop_assert_eq!(bare(&all), bare(&own_text.replace('\u{2603}', &text)), "{}", escaped);
            prop_assert!(!["@", "#", "://", "www."].iter().any(|it| prose.contains(it)), "{escaped}");
        }
    }
}
