//! The page of `evaluate` in Chromium, which is `chromium` on the path or `TRAINYARD_CHROMIUM`.
//! The tests of other pages borrow [`browse`].

use std::process::Command;

use serde_json::{Value, json};

use crate::support::Folder;
use crate::train::{CHURN, numbers, table};

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --dump-dom \
    --virtual-time-budget=60000";

const HELPERS: &str = "const all = (selector) => [...document.querySelectorAll(selector)];
    const shown = (selector) => all(selector).filter((one) => one.checkVisibility());
    const texts = (selector) => shown(selector).map((one) => one.textContent);";

/// What the async function body `probe` returns, or throws, once the page has loaded in a window of
/// this width.
pub fn browse(folder: &Folder, page: &str, width: u32, probe: &str) -> Value {
    let script = format!(
        "<script>{HELPERS} addEventListener('load', async () => {{
            const answer = await (async () => {{ {probe} }})().catch((error) => error.stack);
            document.body.dataset.answer = encodeURIComponent(JSON.stringify(answer)).replaceAll('%', '=');
        }});</script>"
    );
    folder.write("probed.html", format!("{page}{script}"));
    let profile = tempfile::tempdir().unwrap();
    let mut command =
        Command::new(std::env::var_os("TRAINYARD_CHROMIUM").unwrap_or("chromium".into()));
    command.args(FLAGS.split_whitespace()).arg(format!("--window-size={width},900"));
    command.arg(format!("--user-data-dir={}", profile.path().display()));
    // Chromium refuses to start as root with its sandbox.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
        command.arg("--no-sandbox");
    }
    let output = command.arg(folder.path("probed.html")).output().expect("install Chromium");
    let dom = String::from_utf8(output.stdout).unwrap();
    let Some((_, answer)) = dom.split_once("<body data-answer=\"") else {
        panic!("the probe gave no answer: {}", String::from_utf8_lossy(&output.stderr));
    };
    let mut pieces = answer.split_once('"').unwrap().0.split('=');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        bytes.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        bytes.extend(piece[2..].bytes());
    }
    serde_json::from_slice(&bytes).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_moves_the_threshold_and_fits_a_narrow_window() {
    let folder = Folder::with_samples();
    folder.run(&format!("{CHURN} --rounds 10 --model m")).ok();
    let page = folder.run("evaluate m samples/customers.csv --label churned --html -").ok();
    let probe = "const cells = () => texts('#confusion td + td').map(Number);
        const [slider] = shown('#threshold input');
        const before = cells();
        slider.stepDown(20);
        slider.dispatchEvent(new Event('input'));
        const root = document.documentElement;
        return {
            before, after: cells(), said: texts('output')[0], captions: texts('figcaption').slice(0, 3),
            overflows: root.scrollWidth > root.clientWidth,
            loaded: performance.getEntriesByType('resource').length,
            colours: new Set(all('.summary .cloud').map((one) => getComputedStyle(one).stroke)).size,
            empty: all('polyline').filter((line) => line.getTotalLength() < 50).length,
        };";
    let found = browse(&folder, &page, 500, probe);

    let predictions = folder.run("predict m samples/customers.csv --keep churned").ok();
    let counts = |threshold: f64| {
        let mut counts = [0; 4];
        for (line, chance) in predictions.lines().skip(1).zip(numbers(&predictions, "p_yes")) {
            counts[2 * usize::from(line.starts_with("yes")) + usize::from(chance > threshold)] += 1;
        }
        counts
    };
    let [_, wrong, missed, caught] = counts(0.3).map(f64::from);
    let (precision, recall) =
        (100.0 * caught / (caught + wrong), 100.0 * caught / (caught + missed));
    assert_ne!(counts(0.3), counts(0.5));
    let expected = json!({
        "before": counts(0.5), "after": counts(0.3),
        "said": format!("0.3: precision {precision:.1}%, recall {recall:.1}%"),
        "captions": ["ROC", "Precision and recall", "Calibration"],
        "overflows": false, "loaded": 0, "colours": 6, "empty": 0,
    });
    assert_eq!(found, expected);
}

#[test]
#[ignore = "needs Chromium"]
fn real_browser_switches_classes_and_shows_hostile_names_as_text() {
    let feature = "</svg><script>window.hit=1</script>";
    let classes = ["'><img src=x onerror=window.hit=1>", "</button><u>&amp;", "{{ plain }}"];
    let categories = ["<u>a</u>", "]]><!--"];
    let row = |row: usize| {
        let (kind, month) = (row % 2, row / 2 % 12);
        format!("{},2024-{:02}-01,{}", categories[kind], month + 1, classes[kind + month / 8])
    };
    let folder = Folder::new();
    folder.write("t.csv", table(&format!("{feature},day,y"), 480, row));
    folder.run("train t.csv --label y --rounds 5 --model m").ok();
    let page = folder.run("evaluate m t.csv --label y --html -").ok();
    let probe = "const before = texts('section h2');
        all('nav button')[1].click();
        return {
            before, after: texts('section h2'), pressed: texts('[aria-pressed=true]'),
            tabs: texts('nav button'), lines: texts('#confusion td:first-child'),
            captions: texts('figcaption'), ticks: texts('svg text'),
            strangers: all('img, u').length + (window.hit ?? 0), scripts: all('script').length,
        };";
    let found = browse(&folder, &page, 1200, probe);
    let headings = |class: &str| json!([format!("Fit: {class}"), format!("Features: {class}")]);
    assert_eq!((&found["before"], &found["after"]), (&headings(classes[0]), &headings(classes[1])));
    assert_eq!(found["pressed"], json!([classes[1]]));
    assert_eq!((&found["tabs"], &found["lines"]), (&json!(classes), &json!(classes)));
    // The page's own script, and the probe.
    assert_eq!((&found["strangers"], &found["scripts"]), (&json!(0), &json!(2)));
    assert!(found["captions"].as_array().unwrap().contains(&json!(feature)), "{found}");
    for tick in [categories[0], categories[1], "2024-01-01", "2024-12-01"] {
        assert!(found["ticks"].as_array().unwrap().contains(&json!(tick)), "{tick}: {found}");
    }
}
