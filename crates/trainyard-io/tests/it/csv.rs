use proptest::prelude::*;
use trainyard_io::table::{
    Cells, Column, DecimalMark, EmptyRows, Numbers, Options, Reader, Table, Type, Writer,
};
use trainyard_io::{Input, Output, Result};

use crate::limits::{assert_too_large, endless};
use crate::{assert_fails, gzip, input, seeded, utf16};

pub fn read_as(input: Input, options: &Options, kind: &Type) -> Result<Table> {
    let reader = Reader::open(input, options)?;
    let wanted: Vec<_> = (0..reader.names().len()).map(|column| (column, *kind)).collect();
    reader.read(&wanted)
}

fn read(text: impl AsRef<[u8]>) -> Result<Table> {
    read_as(input(text), &Options::default(), &Type::Auto)
}

fn cells(column: &Column) -> Vec<String> {
    let cell = |value: f64| match &column.categories {
        _ if value.is_nan() => "_".into(),
        Some(names) => format!("'{}'", names[value as usize]),
        None => value.to_string(),
    };
    column.values.clone().into_f64().into_iter().map(cell).collect()
}

/// The table as `name: cell cell; ...`, with categories in quotes and `_` for a missing value.
#[track_caller]
pub fn shown(table: Result<Table>) -> String {
    let column = |column: &Column| format!("{}: {}", column.name, cells(column).join(" "));
    table.unwrap().columns.iter().map(column).collect::<Vec<_>>().join("; ")
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[test]
fn every_way_of_saving_gives_the_clean_table() {
    let clean = "city,price,n\nOslo,1.5,1200\nKöln,,2\nOslo,-0.25,3\n";
    let expected = "city: 'Oslo' 'Köln' 'Oslo'; price: 1.5 _ -0.25; n: 1200 2 3";
    let european = clean.replace(',', ";").replace('.', ",");
    let texts = [
        clean.to_owned(),
        clean.trim_end().to_owned(),
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r\r\n"),
        clean.replace('\n', "\r"),
        clean.replace(',', "\t"),
        clean.replace(',', "|"),
        clean.replace(',', " , "),
        clean.replace('\n', ",,\n"),
        clean.replace('\n', "\n\n,,\n \n"),
        clean.replace("Köln", "Ko\u{308}ln"),
        clean.replace("1200", "\"1,200\""),
        clean.replace("1200", "1.2e3").replace("-0", "−0"),
        european.replace("1200", "1.200"),
        european.replace("1200", "1\u{a0}200"),
        format!("sep=;\r\n{european}"),
        format!("Prices\n\n{clean}"),
        format!("Prices, 2024,,\n,,\n{clean}"),
        format!("# exported today\n{clean}"),
        clean.lines().map(|line| format!("\"{}\"\n", line.replace(',', "\",\""))).collect(),
    ];
    let packed = [gzip(clean), utf16(&european.replace(';', "\t")), gzip(utf16(clean))];
    for file in texts.map(String::into_bytes).into_iter().chain(packed) {
        assert_eq!(shown(read(&file)), expected, "{:?}", String::from_utf8_lossy(&file));
    }
}

#[test]
fn missing_values_have_many_spellings() {
    for word in ["", "NA", "n/a", "NaN", "NULL", "None", "?", "#N/A", "<NA>", "\\N", "\"\""] {
        let table = read(format!("x,w\n1,a\n{word},{word}\n"));
        assert_eq!(shown(table).replace(" _", ""), "x: 1; w: 'a'", "{word}");
    }
    assert_eq!(shown(read("x,w\n1,none\n-,-\n.,Na\n2,a\n")), "x: 1 _ _ 2; w: 'none' '-' 'Na' 'a'");
    let options = Options { missing: Some(vec!["-999".into()]), ..Options::default() };
    let table = read_as(input("country,temperature\nNA,-999\n,4\n"), &options, &Type::Auto);
    assert_eq!(shown(table), "country: 'NA' _; temperature: _ 4");
}

#[test]
fn a_stray_word_is_named_wherever_it_stands() {
    for (rows, line) in [(3, 2), (3, 4), (150, 2), (150, 140), (60_000, 50), (60_000, 59_000)] {
        for word in ["oops", "12 kg", "$3", "1.2.3"] {
            let row = |at| if at == line { format!("{word},1\n") } else { format!("{at}.5,1\n") };
            let text: String = ["x,y\n".into()].into_iter().chain((2..rows + 2).map(row)).collect();
            assert_fails(read(text), &format!("line {line}: {word:?} is not a plain number"));
        }
    }
    let sorted = format!("x,y\n{}{}", "unknown,1\n".repeat(200), "5,1\n".repeat(900));
    assert_fails(read(sorted), "line 2: \"unknown\"");
    let censored: String = (0..90).map(|row| format!("<0.5,1\n<0.5,1\n{row},1\n")).collect();
    assert_fails(read(format!("x,y\n{censored}")), "line 2: \"<0.5\"");
    assert_fails(read("x,y\n5%,1\n7%,1\n"), "line 2: \"5%\"");
}

#[test]
fn types_decide_how_cells_are_read() {
    let typed = |text: &str, kind| shown(read_as(input(text), &Options::default(), &kind));
    assert_eq!(typed("x\n007\n7.0\n7\n", Type::Text), "x: '007' '7' '7'");
    let verbatim = Reader::open(input("x,y\n7.0,1\nNA,1\n,1\n b,1\n"), &Options::default())
        .unwrap()
        .verbatim();
    assert_eq!(shown(verbatim.read(&[(0, Type::Text)])), "x: '7.0' 'NA' _ ' b'");
    for rows in [1, 200] {
        let truths = format!("x\n{}", "TRUE\nfalse\n".repeat(rows));
        assert_eq!(typed(&truths, Type::Auto), format!("x:{}", " 1 0".repeat(rows)));
        assert_eq!(typed(&truths, Type::Label), format!("x:{}", " 'TRUE' 'false'".repeat(rows)));
    }
    let table = read("a,b\n16777216,16777217\n").unwrap();
    assert_eq!(table.columns[0].values, Numbers::F32(vec![16777216.0]));
    assert_eq!(table.columns[1].values, Numbers::F64(vec![16777217.0]));
}

#[test]
fn doubt_is_an_error_that_an_option_settles() {
    let with = |text, options| shown(read_as(input(text), &options, &Type::Auto));
    let thousands = "a;b\n1.234;1\n";
    assert_fails(read(thousands), "line 2: \"1.234\" in the column \"a\" may be a fraction");
    let options = Options { decimal_mark: Some(DecimalMark::Comma), ..Options::default() };
    assert_eq!(with(thousands, options), "a: 1234; b: 1");

    let numbered = "0,1,2\n5,6,7\n";
    assert_fails(read(numbered), "line 1: the first row may be names or data");
    assert_eq!(
        with(numbered, Options { header: Some(true), ..Options::default() }),
        "0: 5; 1: 6; 2: 7"
    );

    let gap = "a,b\n1,2\n,\n3,4\n,\n";
    let options = |empty_rows| Options { empty_rows, ..Options::default() };
    assert_fails(
        read_as(input(gap), &options(EmptyRows::Refuse), &Type::Auto),
        "line 3: this row is empty",
    );
    assert_eq!(with(gap, options(EmptyRows::Keep)), "a: 1 _ 3 _; b: 2 _ 4 _");
    assert_eq!(with("a,b\n1,2\n,\n", options(EmptyRows::Refuse)), "a: 1; b: 2");
}

#[test]
fn a_blank_line_is_an_empty_row_in_a_table_of_one_column() {
    for end in ["\n", "\r\n", "\r"] {
        let read = |empty_rows| {
            let text = "x\n\n\"a\nb\"\n\n\"\"\nc\n".replace('\n', end);
            read_as(input(text), &Options { empty_rows, ..Options::default() }, &Type::Text)
        };
        assert_eq!(shown(read(EmptyRows::Keep)), format!("x: _ 'a{end}b' _ _ 'c'"));
        assert_eq!(shown(read(EmptyRows::Skip)), format!("x: 'a{end}b' _ 'c'"));
        assert_fails(read(EmptyRows::Refuse), "line 2: this row is empty");
    }
}

#[test]
fn a_first_row_of_data_is_kept() {
    for (text, expected) in [
        ("1,2\n3,4\n", "Column_0: 1 3; Column_1: 2 4"),
        ("1.5 2\n3 4\n", "Column_0: 1.5 3; Column_1: 2 4"),
        ("red,2\nblue,4\n", "Column_0: 'red' 'blue'; Column_1: 2 4"),
        (",2\n3,4\n", "Column_0: _ 3; Column_1: 2 4"),
        ("1,\n3,4\n", "Column_0: 1 3; Column_1: _ 4"),
        ("y,2019,2020\n1,3.5,4\n", "y: 1; 2019: 3.5; 2020: 4"),
    ] {
        assert_eq!(shown(read(text)), expected);
    }
}

#[test]
fn columns_are_found_by_name() {
    let reader =
        Reader::open(input(",Unit Price,x,X,d,d\n1,2,3,4,5,6\n"), &Options::default()).unwrap();
    let found = [" unit_price", "x", "X"].map(|name| reader.find(name).unwrap());
    assert_eq!((found, reader.index_columns()), ([1, 2, 3], &[0][..]));
    assert_fails(reader.find("d"), "columns 5 and 6 are both named");
    assert_fails(reader.find("1"), "there is no column \"1\"");
    assert_fails(reader.read(&[(9, Type::Auto)]), "there is no column 9");
}

#[test]
fn broken_files_name_their_line() {
    for (text, expected) in [
        (&b"a,b\n1,2\n3\n4,5\n"[..], "line 3: expected 2 fields, found 1"),
        (b"a,b\n1,2\n1,2\n3,4,5\n6,7\n", "line 4: expected 2 fields, found 3"),
        (b"a,b\n\"x\ny\",2\nz,\"3\n", "line 4: a quote opens"),
        (b"a,b\n1,2\n\"x,2\n\"y\",3\n", "line 3: a quote opens"),
        (b"a,b\nx,1\nK\xf6ln,2\n", "line 3: this is not UTF-8"),
        (b"a,b\nx,1\ny,2\nTotal,3\n", "line 4: the last row holds totals"),
        (b"a,b\nr1,1,2\nr1,3,4\n", "line 1: the header is one name short"),
        (b"\n\n", "the file is empty"),
        (b"PK\x03\x04", "workbook"),
    ] {
        assert_fails(read(text), expected);
    }
}

#[test]
fn sizes_are_limited() {
    for start in ["", "a,b\n1,\"", &"1,2\n".repeat(50_000)] {
        assert_too_large(read_as(endless(start), &Options::default(), &Type::Auto));
    }
    assert_too_large(read("1,".repeat(trainyard_io::limits::TABLE_COLUMNS) + "1\n"));
}

#[test]
fn blocks_and_threads_change_nothing() {
    // Line ends inside quotes defeat most guesses at where a block may be cut.
    let word = |row: usize| format!("w\n{}\n\"", row % 1000);
    let line = |row: usize| format!("{row}.1,\"{}\"\r\n", word(row).replace('"', "\"\""));
    let text: String = ["x,w\n".into()].into_iter().chain((0..70_000).map(line)).collect();
    for threads in [1, 3] {
        let table = on_threads(threads, || read(&text).unwrap());
        let found = cells(&table.columns[0]).into_iter().zip(cells(&table.columns[1]));
        assert!(found.eq((0..70_000).map(|row| (format!("{row}.1"), format!("'{}'", word(row))))));
        assert_eq!(table.rows.place(69_999).to_string(), "sample, line 209999");

        let reader = Reader::open(input(&text), &Options::default()).unwrap();
        let chunks = reader.chunks(&[(0, Type::Number)], 1000).unwrap();
        let chunks: Vec<_> = on_threads(threads, || chunks.map(Result::unwrap).collect());
        assert!(chunks.len() > 1);
        assert!(
            chunks.iter().flat_map(|chunk| cells(&chunk.columns[0])).eq(cells(&table.columns[0]))
        );
    }
}

#[test]
fn written_text_stays_text_and_numbers_read_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let mut writer = Writer::new(Output::create(&path).unwrap(), &["=name", "p"]).unwrap();
    let names = ["a,\"b\"", "@SUM(1)", "-1"].map(String::from);
    let values = ndarray::array![0.1 + 0.2, 1e300, f64::NAN];
    let text = |codes| Cells::Text { names: &names, codes };
    writer.write(&[text(&[0, 1, 2]), Cells::Numbers(values.view())]).unwrap();
    assert_fails(writer.write(&[text(&[0]), Cells::Numbers(values.view())]), "equally long");
    writer.commit().unwrap();
    let expected = "'=name,p\n\"a,\"\"b\"\"\",0.30000000000000004\n'@SUM(1),1e+300\n-1,nan\n";
    assert_eq!(std::fs::read_to_string(path).unwrap(), expected);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn numbers_are_read_as_the_standard_library_reads_them(
        words in prop::collection::vec("-?([0-9]{1,19}|[0-9]{0,10}\\.[0-9]{1,12}|[0-9]{1,3}\\.)(e-?[0-9]{1,2})?", 1..150),
        has_comma: bool,
    ) {
        let mark = if has_comma { DecimalMark::Comma } else { DecimalMark::Point };
        let options = Options { decimal_mark: Some(mark), separator: Some(b';'), ..Options::default() };
        let text = format!("x\n{}", words.join("\n")).replace('.', if has_comma { "," } else { "." });
        let mut table = read_as(input(text), &options, &Type::Number).unwrap();
        let found = table.columns.remove(0).values.into_f64().into_iter().map(f64::to_bits);
        let expected = words.iter().map(|word| word.parse::<f64>().unwrap().to_bits());
        prop_assert_eq!(found.collect::<Vec<_>>(), expected.collect::<Vec<_>>());
    }

    #[test]
    fn quoted_fields_read_back(rows in prop::collection::vec(("x[a,;\"\n\r é]{0,90}x", 0..99), 1..20)) {
        let line = |(text, number): &(String, i32)| format!("\"{}\",{number}\n", text.replace('"', "\"\""));
        let table = read(format!("text,number\n{}", rows.iter().map(line).collect::<String>())).unwrap();
        let expected: Vec<_> = rows.iter().map(|(text, _)| format!("'{text}'")).collect();
        prop_assert_eq!(cells(&table.columns[0]), expected);
    }

    #[test]
    fn no_text_panics(text in "[ab0-2,;.:\"\t\n\r #-]{0,80}") {
        if let Ok(table) = read(text) {
            prop_assert!(table.columns.iter().all(|column| cells(column).len() == table.rows.len()));
        }
    }
}
