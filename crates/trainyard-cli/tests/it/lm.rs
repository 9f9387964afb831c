use crate::support::Folder;

#[test]
fn a_model_is_the_same_however_it_travels() {
    let folder = Folder::with_samples();
    let measure = "--perplexity samples/new-trains.txt --json";
    let report = folder.run(&format!("lm samples/trains.txt --out m.arpa {measure}")).json();
    assert_eq!(report["perplexity"]["words"], 16);
    assert_eq!(report["perplexity"]["unknown_words"], 1);
    folder.run("lm --model m.arpa --out m.bin --to snapshot").ok();
    assert!(folder.read("m.bin").starts_with(b"\x89TRNYRD"));
    assert_eq!(folder.run(&format!("lm --model m.bin {measure}")).json(), report);
    assert_eq!(folder.run("lm --model m.bin --out -").ok().as_bytes(), folder.read("m.arpa"));
    let piped = folder.pipe("lm - --out -", folder.read("samples/trains.txt")).ok();
    assert_eq!(piped.as_bytes(), folder.read("m.arpa"));
    folder.run_into_closed_pipe("lm --model m.bin --out -").ok();
}

#[test]
fn options_reach_the_estimate_and_texts_add_up() {
    let folder = Folder::new();
    folder.write("a", "x y\nx z").write("b", "x y\n");
    let run = folder.run("lm a b --order 2 --prune 0,1 --out m");
    assert!(run.stderr.contains("note: the text is too small"), "{run:?}");
    assert_eq!(run.ok(), "6 1-grams, 3 2-grams\n");
}

#[test]
fn mistakes_leave_no_file() {
    let folder = Folder::new();
    folder.write("text", "x y\n").write("m.klm", "mmap lm http");
    folder.run("lm text").fails(&["--out", "--perplexity"]);
    folder.run("lm text --out text").fails(&["would replace"]);
    folder.run("lm text --out m --prune 1,0").fails(&["must not fall"]);
    folder.run("lm text --out m --perplexity absent").fails(&["absent"]);
    folder.run("lm --model m.klm --order 2").fails(&["--order"]);
    folder.run("lm --model m.klm --out m").fails(&["m.klm", "KenLM binary", "use the ARPA file"]);
    assert_eq!(folder.names("."), ["m.klm", "text"]);
}
