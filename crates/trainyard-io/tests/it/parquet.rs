use std::sync::Arc;

use parquet::basic::Compression;
use parquet::data_type::{BoolType, ByteArrayType, DataType, FloatType, Int32Type, Int64Type};
use parquet::file::properties::WriterProperties;
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;
use trainyard_io::Result;
use trainyard_io::table::{Options, Reader, Table, Type};

use crate::csv::{read_as, shown};
use crate::{assert_fails, gzip, input};

type Group<'a> = SerializedRowGroupWriter<'a, Vec<u8>>;

/// Two row groups, each filled by `fill`.
fn file(fields: &str, compression: Compression, fill: impl Fn(&mut Group)) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let properties = Arc::new(WriterProperties::builder().set_compression(compression).build());
    let mut writer = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    for _ in 0..2 {
        let mut group = writer.next_row_group().unwrap();
        fill(&mut group);
        group.close().unwrap();
    }
    writer.into_inner().unwrap()
}

fn put<T: DataType>(group: &mut Group, values: &[T::T], present: Option<&[i16]>) {
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(values, present, Some(&[0, 0])).unwrap();
    column.close().unwrap();
}

fn sample(compression: Compression) -> Vec<u8> {
    let fields = "optional float x; required int64 n; optional binary city (UTF8); \
        required boolean ok; required int32 price (DECIMAL(5,2)); required int32 big (UINT_32);";
    file(fields, compression, |group| {
        put::<FloatType>(group, &[1.5], Some(&[0, 1]));
        put::<Int64Type>(group, &[-3, 1 << 40], None);
        put::<ByteArrayType>(group, &["Oslo".into()], Some(&[1, 0]));
        put::<BoolType>(group, &[true, false], None);
        put::<Int32Type>(group, &[1999, -7], None);
        put::<Int32Type>(group, &[-1, 0], None);
    })
}

fn read(bytes: impl AsRef<[u8]>, kind: Type) -> Result<Table> {
    read_as(input(bytes), &Options::default(), &kind)
}

#[test]
fn each_type_reads_as_its_csv_does() {
    let rows = ",-3,Oslo,true,19.99,4294967295\n1.5,1099511627776,,false,-0.07,0\n";
    let csv = format!("x,n,city,ok,price,big\n{rows}{rows}");
    let codecs = [
        Compression::SNAPPY,
        Compression::LZ4_RAW,
        Compression::GZIP(Default::default()),
        Compression::ZSTD(Default::default()),
    ];
    for bytes in codecs.map(sample).into_iter().chain([gzip(sample(Compression::UNCOMPRESSED))]) {
        for kind in [Type::Auto, Type::Label, Type::Text] {
            assert_eq!(shown(read(&bytes, kind)), shown(read(&csv, kind)));
        }
    }
    assert_fails(read(sample(Compression::SNAPPY), Type::Number), "row 1: \"Oslo\" is not");
}

#[test]
fn a_list_is_refused_only_if_it_is_wanted() {
    let bytes =
        file("repeated int32 list; required int32 x;", Compression::UNCOMPRESSED, |group| {
            put::<Int32Type>(group, &[1, 2], Some(&[1, 1]));
            put::<Int32Type>(group, &[3, 4], None);
        });
    assert_fails(read(&bytes, Type::Auto), "column \"list\": lists and maps");
    let reader = Reader::open(input(bytes), &Options::default()).unwrap();
    assert_eq!(shown(reader.read(&[(1, Type::Auto)])), "x: 3 4 3 4");
}

#[test]
fn a_cut_file_is_an_error() {
    let bytes = sample(Compression::SNAPPY);
    for end in (5..bytes.len()).step_by(7) {
        assert!(read(&bytes[..end], Type::Auto).is_err(), "{end}");
    }
}
