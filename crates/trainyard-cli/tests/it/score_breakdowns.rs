//! `score` with many systems, groups, keywords and tables.

use serde_json::{Value, json};

use crate::support::Folder;

const TABLE: &str = "id,accent,gold,small,large
u1,north,\"a, b\",a b,\"a, b\"
u2,south,NA,,NA
u3,north,total,=1+1,total
";

fn fraction(totals: &Value) -> [u64; 2] {
    ["errors", "reference_length"].map(|field| totals[field].as_u64().unwrap())
}

fn of_systems(result: &Value, pointer: &str) -> Value {
    let systems = result["systems"].as_array().unwrap().iter();
    systems.map(|system| system.pointer(pointer).cloned().unwrap_or_default()).collect()
}

/// Forty utterances, of which each system gets so many of the first wrong.
fn corpus() -> Folder {
    let lines = |line: &dyn Fn(usize) -> String| (0..40).map(line).collect::<String>();
    let folder = Folder::new();
    for (name, wrong) in [("ref", 0), ("x.a.txt", 10), ("x.b.txt", 0), ("x.c.txt", 30)] {
        folder.write(name, lines(&|n| format!("u{n} a {}\n", if n < wrong { "x" } else { "b" })));
    }
    folder.write("utt2spk", lines(&|n| format!("u{} s{}\n", 39 - n, (39 - n) / 10)) + "u99 s9");
    folder
}

#[test]
fn many_systems_have_short_names_and_one_table() {
    let (folder, command) = (corpus(), "score ref x.a.txt x.b.txt x.c.txt");
    let result = folder.run(&format!("{command} --json")).json();
    assert_eq!(of_systems(&result, "/name"), json!(["a", "b", "c"]));
    assert_eq!(of_systems(&result, "/comparison/difference"), json!([null, -0.125, 0.25]));
    assert_eq!(result["comparison"], result["systems"][1]["comparison"]);
    assert_eq!(result["method"]["rules"], "kaldi");

    let text = folder.run(&format!("{command} --names old,new,bad")).ok();
    let row = text.lines().find(|line| line.starts_with("bad ")).unwrap();
    let cells = Vec::from_iter(row.split_whitespace());
    assert_eq!([&cells[..2], &cells[5..]].concat().join(" "), "bad 37.50% +25.00 p < 0.001 0 20");
    assert!(text.contains("\nnew is better than old") && text.contains("\nold is better than bad"));
    folder.run(&format!("{command} --names old,new")).fails(&["2 names"]);
    folder.run(&format!("{command} --names a,b,a")).fails(&["two systems are called \"a\""]);
}

#[test]
fn a_test_on_fewer_utterances_gives_its_own_rates() {
    let folder = Folder::new();
    folder.write("ref", "u1 a\nu2 a\nu3 a\nu4 a").write("old", "u1 a\nu2 a\nu3 x\nu4 x");
    folder.write("new", "u1 a\nu2 x");
    for flags in ["", "--html -"] {
        let output = folder.run(&format!("score ref old new --missing skip {flags}")).ok();
        assert!(output.contains("On the 2 that both scored, old has 0.00% and new 50.00%"));
    }
}

#[test]
fn groups_have_totals_and_are_resampled_whole() {
    let (folder, command) = (corpus(), "score ref x.a.txt x.b.txt");
    let apart = folder.run(&format!("{command} --speakers --json")).json();
    let grouped = folder.run(&format!("{command} --groups utt2spk --json")).json();
    assert_eq!([&apart["resampled"], &grouped["resampled"]], ["utterances", "groups"]);
    assert_eq!(grouped["groups"].as_object().unwrap().len(), 4);
    assert_eq!(["s0", "s1"].map(|name| fraction(&grouped["groups"][name])), [[10, 20], [0, 20]]);
    assert!(apart["comparison"]["p_value"].as_f64().unwrap() < 0.01);
    assert_eq!(
        (&grouped["comparison"]["p_value"], &grouped["interval"]["low"]),
        (&json!(1.0), &json!(0.0))
    );
    let text = folder.run(&format!("{command} --groups utt2spk")).ok();
    assert!(text.contains("Paired test on 40 utterances in 4 groups"));
    assert!(text.contains("4 whole groups, which are too few") && text.contains("\ns0     50.00%"));
}

#[test]
fn groups_come_in_several_shapes_and_bad_ones_name_their_line() {
    let folder = Folder::new();
    folder.write("ref", "a (U1)\nb (u2)").write("hyp", "u1 a\nu2 x");
    let run = |map: &str, flags: &str| {
        folder.write("map", map).run(&format!("score ref hyp --groups map --json {flags}"))
    };
    for (map, flags) in [
        ("u2\tNew York\r\nu1\tOslo\r\n", ""),
        ("sep=,\nid,city\nu1,Oslo\n,\nu2,New  York", ""),
        ("age;city;file\n3;Oslo;u1\n4;New York;u2", "--group-by city"),
        ("{\"id\":\"u1\",\"in\":\"Oslo\"}\n{\"id\":\"u2\",\"in\":\"New York\"}", ""),
    ] {
        assert_eq!(fraction(&run(map, flags).json()["groups"]["New York"]), [1, 1], "{map}");
    }
    for (map, message) in [
        ("u1 ann\n\nu2", "map, line 3: \"u2\" is not an id and then a group"),
        ("\n", "map: there are no groups in it"),
        ("{\"u1\": \"ann\"}", "map, line 1: no field is named like an id; each record"),
        ("u1,ann", "map, line 1: a table of groups must begin with a header"),
        ("ann u1 u2", "map, line 1: expected an id and one group"),
        ("u1 ann\nu2 bob\nu1 cy", "map, line 3: the id \"u1\" was already used on line 1"),
        ("u1 ann\nu2 bob\nU2 cy", "map, line 3: \"U2\": its id is already on line 2"),
        ("u1 ann", "ref, line 2: \"u2\" has no group in map"),
        ("id,city\nu1,Oslo\nu2,", "map, line 3: the field \"city\" is not the name of a group"),
        ("id,age,city\nu1,3,Oslo", "--group-by"),
    ] {
        run(map, "").fails(&[message]);
    }
    run("u1 a\nu2 b", "--group-by city").fails(&["map: it has no field \"city\""]);
    run("u1 a\nu2 b", "--csv map").fails(&["would replace"]);
    folder.run("score ref hyp --group-by city").fails(&["ref: it has no field \"city\""]);
}

#[test]
fn keywords_are_one_list_or_one_for_each_utterance() {
    let folder = Folder::new();
    folder
        .write("ref", "u1 Oslo is new\nu2 to new york")
        .write("hyp", "u1 also is\nu2 to new york york");
    let run = |list: &str, flags: &str| {
        folder.write("list", list).run(&format!("score ref hyp --keywords list {flags}"))
    };
    for (list, flags, keywords, others) in [
        ("Oslo\n\nnew york\n", "", [1, 3], [2, 3]),
        ("Oslo\t4\nnew york\t2.5", "", [1, 3], [2, 3]),
        ("OSLO!", "--normalize plain", [1, 1], [2, 5]),
        ("u2 york to\nu1\nu7 is", "", [1, 2], [2, 4]),
        ("absent", "", [0, 0], [3, 6]),
    ] {
        let result = run(list, &format!("{flags} --json")).json();
        assert_eq!(
            [fraction(&result["keywords"]), fraction(&result["others"])],
            [keywords, others]
        );
    }
    assert!(run("Oslo", "").ok().contains("\nkeywords  100.00%       1      1    1    0    0\n"));
    for (list, message) in [
        ("", "no keywords"),
        ("[\"Oslo\"]", "list, line 1: this is JSON"),
        ("v1 a\nv2 b", "list, line 1: \"v1\" seems to be an id"),
        ("u1 a\nu2 b\nOslo", "list, line 3: \"Oslo\" is no id"),
        ("u1 a\nu1 b", "list, line 2"),
        ("u1 a\nu2 new, york", "list, line 2: an utterance's keywords have only spaces"),
        ("u1\t[\"Oslo\"]", "list, line 1: an utterance's keywords have only spaces"),
        ("id,keywords\nu1,Oslo", "list, line 2: this looks like CSV"),
        ("Oslo\nnew\tyork", "list, line 2: expected one word or phrase"),
    ] {
        run(list, "").fails(&[message]);
    }
}

#[test]
fn the_positions_of_bare_lines_are_no_ids() {
    let folder = Folder::new();
    folder.write("ref", "at 1 broadway\nat home").write("list", "1 broadway");
    let result = folder.run("score ref ref --keywords list --json").json();
    assert_eq!(fraction(&result["keywords"]), [0, 2]);
    folder.run("score ref ref --groups list").fails(&["ref: --groups needs utterance ids"]);
}

#[test]
#[ignore = "needs TRAINYARD_DATA"]
fn the_counts_on_rare_words_are_the_published_ones() {
    let data = std::env::var("TRAINYARD_DATA").expect("TRAINYARD_DATA is not set");
    let folder = Folder::with_copy_of(format!("{data}/transcripts/librispeech").as_ref(), "d");
    let command = "score d/test-clean.ref.txt d/test-clean.rnnt.hyp.txt --rules sclite \
                   --keywords d/test-clean.rare-words.txt --resamples 1 --json";
    let result = folder.run(command).json();
    assert_eq!(
        [fraction(&result["keywords"]), fraction(&result["others"])],
        [[811, 5761], [1110, 46815]]
    );
}

#[test]
fn both_sides_may_be_columns_of_one_file() {
    let records = [
        ("u1", "north", "a, b", "a b"),
        ("u2", "south", "NA", ""),
        ("u3", "north", "total", "=1+1"),
    ]
    .map(|(id, accent, gold, small)| {
        json!({"id": id, "accent": accent, "gold": gold, "small": small, "large": gold}).to_string()
    });
    let folder = Folder::new();
    folder.write("t.csv", TABLE).write("t.jsonl", records.join("\n"));
    let flags = "--ref-field gold --hyp-field small --hyp-field large --group-by accent --json";
    let result = folder.run(&format!("score t.csv {flags}")).json();
    assert_eq!(of_systems(&result, "/name"), json!(["small", "large"]));
    assert_eq!(of_systems(&result, "/errors"), json!([3, 0]));
    assert_eq!(fraction(&result["groups"]["north"]), [2, 3]);
    assert_eq!(folder.run(&format!("score t.jsonl {flags}")).json(), result);
    assert_eq!(folder.pipe(&format!("score - {flags}"), TABLE).json(), result);

    let run = |table: &str, flags: &str| folder.write("t", table).run(&format!("score t {flags}"));
    assert_eq!(fraction(&run("reference\tprediction\na b\ta\n\t\nc\tc", "--json").json()), [1, 3]);
    folder.run("score t.csv").fails(&["\"gold\"", "--ref-field"]);
    run("id,text\nu1,a", "").fails(&["\"text\" cannot be both sides", "--hyp-field"]);
    run("id,ref,hyp\nu1,a,b\nu1,a,b", "").fails(&["t, line 3", "line 2"]);
    run("id,ref,hyp\nu1,a,b\n,a,b", "").fails(&["t, line 3", "\"id\""]);
    run("id,ref,hyp\nu1,a,b\nu2,well, no,b", "").fails(&["t, line 3", "expected 3 fields"]);
    run("u1 a, b", "").fails(&["a file of hypotheses is needed"]);
    folder.write("ref", "Text,ID\n\"a\nb\",u1").write("hyp", "u1 a c");
    assert_eq!(fraction(&folder.run("score ref hyp --json").json()), [1, 2]);
}

#[test]
fn counts_are_written_as_csv_in_which_text_stays_text() {
    let folder = Folder::new();
    folder.write("t.csv", format!("{TABLE}@u4,south,,-x,")).write("list", "b");
    let command =
        "score t.csv --ref-field gold --hyp-field small --group-by accent --keywords list";
    let expected =
        "system,id,group,error_rate,errors,reference_length,hits,substitutions,deletions,\
insertions,keyword_errors,keyword_length,reference,hypothesis,method
small,u1,north,0.5,1,2,1,1,0,0,0,1,\"a, b\",a b,METHOD
small,u2,south,1,1,1,0,0,1,0,0,0,NA,,METHOD
small,u3,north,1,1,1,0,1,0,0,0,0,total,'=1+1,METHOD
small,'@u4,south,,1,0,0,0,0,1,0,0,,'-x,METHOD
"
        .replace("METHOD", "\"kaldi rules, words, no normaliser\"");
    assert_eq!(folder.run(&format!("{command} --csv -")).ok(), expected);
    assert!(folder.run(&format!("{command} --csv out --html page")).ok().starts_with("%WER"));
    assert_eq!(folder.read("out"), expected.as_bytes());
    folder.run(&format!("{command} --csv - --json")).fails(&["cannot share"]);
    for flags in ["--csv t.csv", "--csv out --html out"] {
        folder.run(&format!("{command} {flags}")).fails(&["would replace"]);
    }
}

#[test]
fn a_merged_compound_is_one_column_of_an_alignment() {
    let folder = Folder::new();
    folder.write("ref", "u1 white paper on icecream").write("hyp", "u1 whitepaper in ice cream");
    let text = folder.run("score ref hyp --merge-compounds --align").ok();
    assert!(text.ends_with(
        "REF: white paper on icecream\nHYP: whitepaper  in ice cream\n                 S\n"
    ));
}
