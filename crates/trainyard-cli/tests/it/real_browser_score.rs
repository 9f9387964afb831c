//! The page of `score` in Chromium.

use serde_json::{Value, json};

use crate::real_browser::browse;
use crate::support::Folder;

const HELPERS: &str = "const one = (selector) => document.querySelector(selector);
    const click = (target) => target.dispatchEvent(new MouseEvent('click', { bubbles: true }));
    const control = (name) => one('form').elements[name];
    const set = (name, value) => {
        control(name)[typeof value === 'boolean' ? 'checked' : 'value'] = value;
        control(name).dispatchEvent(new Event('input', { bubbles: true }));
    };
    const found = () => parseInt(control('found').value);
    const ids = () => all('article h3').map((id) => id.textContent);
    const cells = (selector) => all(selector).map((cell) => cell.textContent);
    const travel = (by) => new Promise((done) => {
        addEventListener('popstate', done, { once: true });
        history.go(by);
    });
    const isInView = (target) => {
        const { top, bottom } = target.getBoundingClientRect();
        return top >= one('form').getBoundingClientRect().bottom - 1 && bottom <= innerHeight;
    };";

fn look(folder: &Folder, arguments: &str, width: u32, probe: &str) -> Value {
    let page = folder.run(&format!("score {arguments} --resamples 99 --html -")).ok();
    browse(folder, &page, width, &format!("{HELPERS} {probe}"))
}

/// 300 utterances of three speakers. `old` errs in each third, and `new` in each tenth.
fn corpus() -> Folder {
    let file = |text: fn(usize) -> &'static str| -> String {
        let line = |n: usize| format!("{}-{n:03} {}\n", [2961, 61, 7][n / 100], text(n));
        (0..300).map(line).collect()
    };
    let folder = Folder::new();
    folder.write(
        "ref",
        file(|n| if n == 299 { "the cat sat on the scatter mat" } else { "the cat sat" }),
    );
    folder.write("old", file(|n| if n % 3 == 0 { "the hat sat" } else { "the cat sat" }));
    folder.write("new", file(|n| if n % 10 == 0 { "cat sat down" } else { "the cat sat" }));
    folder.write("words", "cat");
    folder
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_leads_from_each_error_group_and_mark_to_its_utterances() {
    let probe = "const after = (target) => (click(target), [found(), ids()[0], isInView(one('article'))]);
        const answer = {
            error: after(one('[data-said=cat] td')), marked: cells('article:first-child mark'),
            speaker: after(one('[data-speaker=\"61\"]')),
            keywords: after(one('[data-show=keywords]')),
            worse: after(one('[data-system=\"1\"] [data-show=worse]')), system: control('system').value,
            rows: all('article:first-child tr').map((row) => [...row.cells].map((cell) => cell.textContent)),
            cell: after(one('.line .i')), picked: texts('#picked button'),
            cleared: after(one('#picked button')),
        };
        // The marks of a plot share out all utterances, each as many as its label says.
        answer.plots = all('figure').map((figure) => {
            const marks = [...figure.querySelectorAll('rect, circle')];
            const said = ({ textContent: label }) =>
                Number(label.match(/utterances: (\\d+)/)?.[1] ?? 1 + Number(label.match(/and (\\d+) like/)?.[1] ?? 0));
            return marks.reduce((sum, mark) => sum + (after(mark)[0] === said(mark) ? found() : NaN), 0);
        });
        return answer;";
    let expected = json!({
        "error": [100, "2961-000", true], "marked": ["cat", "hat"],
        "speaker": [100, "61-102", true],
        "keywords": [100, "2961-000", true],
        "worse": [30, "2961-010", true], "system": "1",
        "rows": [
            ["reference", "the", "cat sat", ""], ["old", "the", "cat sat", ""],
            ["new", "", "cat sat", "down"],
        ],
        "cell": [30, "2961-010", true], "picked": ["inserted down"],
        "cleared": [300, "2961-010", true],
        "plots": [300, 300, 300, 300, 300],
    });
    assert_eq!(look(&corpus(), "ref old new --keywords words", 1200, probe), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_searches_sorts_and_goes_back() {
    let probe = "const answer = {};
        set('query', '61');
        answer.speaker = [found(), ids().every((id) => id.startsWith('61-'))];
        set('whole', false);
        answer.anywhere = found();
        set('whole', true);
        set('query', 'catter');
        answer.within = control('found').value;
        set('query', 'hat');
        answer.marks = [found(), [...new Set(cells('mark'))]];
        set('query', '');
        scrollTo(0, document.body.scrollHeight - 1500);
        set('order', 'position');
        answer.sorted = [ids()[1], isInView(one('article'))];
        set('show', 'wrong');
        const chosen = () => [control('show').value, control('order').value, found(), ids()[0]];
        answer.history = [chosen()];
        for (const by of [-1, -1, 2]) answer.history.push((await travel(by), chosen()));
        answer.table = [0, 0, 3].map((column) => {
            click(all('#speakers th')[column]);
            return cells('#speakers td:first-child').join();
        });
        return answer;";
    let expected = json!({
        "speaker": [100, true], "anywhere": 201, "within": "0 of 300; 1 have it within a word",
        "marks": [100, ["hat"]], "sorted": ["2961-001", true],
        "history": [
            ["wrong", "position", 101, "2961-000"], ["all", "position", 300, "2961-000"],
            ["all", "errors", 300, "7-299"], ["wrong", "position", 101, "2961-000"],
        ],
        "table": ["7,61,2961", "2961,61,7", "7,2961,61"],
    });
    assert_eq!(look(&corpus(), "ref old new", 1200, probe), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_reads_a_long_call_from_error_to_error_in_a_narrow_window() {
    let call = |wrong: &str| -> String {
        (0..3000).map(|n| format!(" {}{n}", if n % 4 == 3 { wrong } else { "word-" })).collect()
    };
    let folder = Folder::new();
    folder.write("ref", format!("u1{}\nu2 a", call("said-")));
    folder.write("hyp", format!("u1{}\nu2 a", call("heard-")));
    let probe = "const answer = { preview: all('article:first-child .line').length };
        click(one('article > button'));
        const here = () => [control('place').value, cells('.current').join(), isInView(one('.current'))];
        const words = (row) => cells(`.line tr:nth-child(${row}) td`).join(' ').split(' ').length;
        answer.words = [words(1), words(2)];
        click(control('next'));
        dispatchEvent(new KeyboardEvent('keydown', { key: 'n' }));
        answer.second = here();
        for (let step = 0; step < 2; step++) click(control('previous'));
        answer.last = here();
        const root = document.documentElement;
        const overflows = (box) => box.scrollWidth > box.clientWidth;
        answer.overflows = overflows(root) || all('.line').slice(-5).some(overflows);
        answer.isBoxed = one('article').offsetHeight < 10000;
        set('query', 'heard');
        click(control('next'));
        answer.matches = [all('mark').length, ...here()];
        click(control('close'));
        return { ...answer, list: ids() };";
    let expected = json!({
        "preview": 3, "words": [3000, 3000], "second": ["2 of 750", "said-7,heard-7", true],
        "last": ["750 of 750", "said-2999,heard-2999", true], "overflows": false, "isBoxed": false,
        "matches": [750, "1 of 750", "said-3,heard-3", true], "list": ["u1"],
    });
    assert_eq!(look(&folder, "ref hyp", 500, probe), expected);
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_shows_any_script_rightly_and_copies_words_apart() {
    let markup = "</script><img/src=x/onerror=window.hit=1>";
    let folder = Folder::new();
    folder.write("ref", "u1 <unk> ذهب الولد\nu2 一 二\nu3 a b c d\nu4 white paper icecream\nu5 a");
    folder.write(
        "hyp",
        format!("u1 <unk> ذهب البنت\nu2 三\nu3 a x d e\nu4 whitepaper ice cream\nu5 {markup}"),
    );
    folder.write("groups", format!("u1 \"'>\nu2 {markup}\nu3 {markup}\nu4 g\nu5 g"));
    let probe = "set('order', 'position');
        const [arabic, , plain, compound, odd] = all('article');
        const left = (cell) => cell.getBoundingClientRect().left;
        const [start, end] = arabic.querySelectorAll('tr:last-child td');
        getSelection().selectAllChildren(plain.querySelector('table'));
        const row = (article, number) => [...article.querySelectorAll(`tr:nth-child(${number}) td`)];
        const answer = {
            isRightToLeft: left(end) < left(start), last: end.textContent,
            copied: String(getSelection()).trim().split('\\n').map((line) => line.trim().split(/\\s+/).join(' ')),
            struck: all('body *').filter((one) => getComputedStyle(one).textDecorationLine.includes('through')).length,
            compound: row(compound, 2).map((cell) => [cell.className, cell.textContent]),
            odd: row(odd, 2)[0].textContent,
            strangers: all('img').length + (window.hit ?? 0),
            loaded: performance.getEntriesByType('resource').length,
        };
        answer.groups = all('#groups td button').map((button) => (click(button), ids().sort().join()));
        return answer;";
    let expected = json!({
        "isRightToLeft": true, "last": "البنت", "copied": ["a b c d", "a x d e"], "struck": 0,
        "compound": [["c", "whitepaper"], ["j", ""], ["c", "ice cream"]], "odd": markup,
        "strangers": 0, "loaded": 0, "groups": ["u2,u3", "u1", "u4,u5"],
    });
    assert_eq!(look(&folder, "ref hyp --merge-compounds --groups groups", 1200, probe), expected);
}
