//! Access to a Parquet file that checks what its pages claim before memory is taken for them.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use parquet::arrow::arrow_reader::RowGroups;
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader, RowGroupMetaData};
use parquet::file::reader::{ChunkReader, Length, SerializedPageReader};

use crate::input::DEFLATE_RATIO;
use crate::limits;

/// Every column's pages, for the library's Arrow reader.
#[derive(Clone)]
pub(super) struct Pages {
    pub metadata: Arc<ParquetMetaData>,
    pub rows: usize,
    file: Arc<Shared>,
}

impl Pages {
    pub fn open(file: File) -> Result<Self> {
        let file = Shared::new(file)?;
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&file)?;
        let mut groups = metadata.row_groups().iter();
        let rows = groups.try_fold(0_usize, |rows, group| {
            rows.checked_add(usize::try_from(group.num_rows()).ok()?)
        });
        let rows = rows.ok_or_else(|| ParquetError::General("a row count is damaged".into()))?;
        Ok(Self { metadata: Arc::new(metadata), rows, file: Arc::new(file) })
    }
}

impl RowGroups for Pages {
    fn num_rows(&self) -> usize {
        self.rows
    }

    fn column_chunks(&self, column: usize) -> Result<Box<dyn PageIterator>> {
        Ok(Box::new(Chunks { pages: self.clone(), column, next_group: 0 }))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(self.metadata.row_groups().iter())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.metadata
    }
}

/// One column's pages in each row group.
struct Chunks {
    pages: Pages,
    column: usize,
    next_group: usize,
}

impl Iterator for Chunks {
    type Item = Result<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        let group = self.pages.metadata.row_groups().get(self.next_group)?;
        self.next_group += 1;
        let (file, rows) = (self.pages.file.clone(), group.num_rows() as usize);
        let pages = SerializedPageReader::new(file, group.column(self.column), rows, None);
        Some(pages.map(|pages| Box::new(Checked(pages)) as _))
    }
}

impl PageIterator for Chunks {}

/// A position of its own in a file that threads share.
#[derive(Clone)]
struct Shared {
    file: Arc<Mutex<File>>,
    length: u64,
    offset: u64,
}

impl Shared {
    fn new(file: File) -> io::Result<Self> {
        Ok(Self { length: file.metadata()?.len(), file: Arc::new(Mutex::new(file)), offset: 0 })
    }

    fn at(&self, offset: u64) -> Self {
        Self { offset, ..self.clone() }
    }
}

impl Read for Shared {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(self.offset))?;
        let read = file.read(out)?;
        self.offset += read as u64;
        Ok(read)
    }
}

impl Length for Shared {
    fn len(&self) -> u64 {
        self.length
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Self>;

    /// The library asks for a stream only at a page's header and at the file's last eight bytes.
    fn get_read(&self, start: u64) -> Result<Self::T> {
        let mut stream = BufReader::with_capacity(1024, self.at(start));
        if start.saturating_add(8) < self.length {
            check_sizes(stream.fill_buf()?)?;
        }
        Ok(stream)
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes> {
        if length as u64 > self.length.saturating_sub(start) {
            return Err(ParquetError::EOF("the file is cut short".into()));
        }
        let mut bytes = vec![0; length];
        self.at(start).read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

/// A page's header opens with its kind, its unpacked size and its stored size. In Thrift's compact
/// form each is the byte 0x15 and then twice the number, seven bits a byte.
fn check_sizes(header: &[u8]) -> Result<()> {
    let mut bytes = header.iter();
    let mut number = || {
        bytes.next().filter(|&&tag| tag == 0x15)?;
        let mut doubled = 0;
        for (shift, byte) in (0..35).step_by(7).zip(&mut bytes) {
            doubled |= u64::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Some(doubled / 2);
            }
        }
        None
    };
    let [Some(_), Some(unpacked), Some(stored)] = [number(), number(), number()] else {
        return Err(ParquetError::General("a page's header is damaged".into()));
    };
    let limit = limits::PARQUET_PAGE_BYTES.max(stored * DEFLATE_RATIO);
    if unpacked > limit {
        let cause =
            format!("a page of {stored} bytes claims {unpacked}, over the limit of {limit}");
        return Err(ParquetError::General(cause));
    }
    Ok(())
}

/// Pages whose dictionaries hold as many values as they claim.
struct Checked(SerializedPageReader<Shared>);

impl PageReader for Checked {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        match self.0.get_next_page()? {
            // Two entries may be booleans; any other takes at least a byte.
            Some(Page::DictionaryPage { buf, num_values, .. })
                if num_values as usize > buf.len().max(2) =>
            {
                Err(ParquetError::General("a dictionary claims more values than it holds".into()))
            }
            page => Ok(page),
        }
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.0.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.0.skip_next_page()
    }
}

impl Iterator for Checked {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}
