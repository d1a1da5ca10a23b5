//! A stranger's SQLite file, as plain tables.
//!
//! SQLite gets a copy in memory, so it locks nothing, and leaves no file in the result. The only
//! query is a scan of stored columns, and the joins are ours. So no view, index, virtual table or
//! computed column of the file is ever evaluated, and the work grows no faster than the file.

use std::cell::Cell;
use std::fmt::{self, Display, Formatter};
use std::io::{BufRead, BufReader, Read};

use anyhow::{Result, anyhow, bail, ensure};
use byteorder::{BigEndian, ByteOrder};
use rusqlite::config::DbConfig;
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, MAIN_DB};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::formats::error::Unfinished;
use crate::formats::input::{Input, text};

pub const MAGIC: &[u8] = b"SQLite format 3\0";
const HEADER_SIZE: usize = 100;
/// SQLite allocates a little under 2 GiB at most.
const MAX_SIZE: u64 = 2_000_000_000;
/// For one value, in bytes.
const MAX_TEXT: i32 = 1 << 20;

/// A rowid.
pub type Key = i64;
/// What was made of each row of a table.
pub type Rows<T> = FxHashMap<Key, T>;

/// The file is sound, but is laid out in a way that we have not seen.
#[derive(Debug)]
pub struct Unrecognised(pub String);

impl Display for Unrecognised {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(
            out,
            "this result has a layout that profhint does not know ({})",
            self.0
        )
    }
}

fn damaged(cause: impl Display) -> anyhow::Error {
    anyhow!("the database is damaged ({cause}); copy the result again")
}

pub struct Database {
    connection: Connection,
    tables: FxHashSet<String>,
    /// How many more bytes of text the file can hold. Rows that share pages could repeat them.
    text_left: Cell<usize>,
}

/// The columns that were asked for, of one row.
pub struct Row<'a> {
    pub key: Key,
    row: &'a rusqlite::Row<'a>,
    table: &'a str,
}

impl Row<'_> {
    fn value(&self, column: usize) -> ValueRef<'_> {
        self.row.get_ref(column + 1).unwrap_or(ValueRef::Null)
    }

    /// A reference to another row, or a line. VTune writes none as NULL or as -1.
    pub fn optional(&self, column: usize) -> Option<i64> {
        self.value(column).as_i64().ok().filter(|&it| it >= 0)
    }

    /// A time, a count or a reference that every row has.
    pub fn number(&self, column: usize) -> Result<i64> {
        self.optional(column).ok_or_else(|| {
            anyhow!(Unrecognised(format!(
                "row {} of {} lacks a number",
                self.key, self.table
            )))
        })
    }

    /// Empty where there is none.
    pub fn text(&self, column: usize) -> String {
        text(self.value(column).as_bytes().unwrap_or_default()).into_owned()
    }

    /// What was made of the row that a column refers to.
    pub fn follow<'r, T>(&self, column: usize, rows: &'r Rows<T>) -> Option<&'r T> {
        rows.get(&self.optional(column)?)
    }
}

impl Database {
    pub fn read(input: &mut Input) -> Result<Self> {
        const PART: Unfinished = Unfinished("the database is not whole");
        let mut header = [0; HEADER_SIZE];
        ensure!(input.stream.read_exact(&mut header).is_ok(), PART);
        let page_size = match BigEndian::read_u16(&header[16..]) {
            1 => 1 << 16,
            size => u64::from(size),
        };
        let size = page_size * u64::from(BigEndian::read_u32(&header[28..]));
        ensure!(
            size <= MAX_SIZE,
            "the database is larger than 2 GB; record a shorter run"
        );
        // These two bytes may ask for a write-ahead log, which a copy in memory cannot have.
        header[18..20].fill(1);

        let mut connection = Connection::open_in_memory()?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
        for feature in [
            DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA,
            DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW,
            DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER,
        ] {
            connection.set_db_config(feature, false)?;
        }
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_TEXT)?;
        connection.pragma_update(None, "cell_size_check", true)?;
        let bytes = header.chain(&mut input.stream);
        let copied = connection.deserialize_read_exact(MAIN_DB, bytes, size as usize, true);
        // A transaction may add pages before it counts them in the header.
        let mut rest = BufReader::new(&mut input.stream);
        ensure!(
            copied.is_ok() && rest.fill_buf()?.iter().all(|&byte| byte == 0),
            PART
        );

        let mut database = Self {
            connection,
            tables: FxHashSet::default(),
            text_left: Cell::new(2 * size as usize),
        };
        let mut tables = FxHashSet::default();
        database.scan("sqlite_schema", &["name", "sql"], |row| {
            tables.extend(
                row.text(1)
                    .starts_with("CREATE TABLE ")
                    .then(|| row.text(0)),
            );
            Ok(())
        })?;
        database.tables = tables;
        Ok(database)
    }

    pub fn has(&self, table: &str) -> bool {
        self.tables.contains(table)
    }

    /// Visits the rows of a table in the order of their keys. `table` and `columns` are our own.
    pub fn each(
        &self,
        table: &str,
        columns: &[&str],
        visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        ensure!(
            self.has(table),
            Unrecognised(format!("it has no table {table}"))
        );
        // This list leaves out computed columns.
        let mut stored = FxHashSet::default();
        (self.connection)
            .pragma(None, "table_info", table, |row| {
                stored.insert(row.get::<_, String>("name")?);
                Ok(())
            })
            .map_err(damaged)?;
        if let Some(column) = columns.iter().find(|&&column| !stored.contains(column)) {
            bail!(Unrecognised(format!("{table} has no column {column}")));
        }
        self.scan(table, columns, visit)
    }

    pub fn rows<T>(
        &self,
        table: &str,
        columns: &[&str],
        mut convert: impl FnMut(&Row) -> T,
    ) -> Result<Rows<T>> {
        let mut rows = Rows::default();
        self.each(table, columns, |row| {
            rows.insert(row.key, convert(row));
            Ok(())
        })?;
        Ok(rows)
    }

    /// As `rows`, for a table that only some results have.
    pub fn rows_if_any<T>(
        &self,
        table: &str,
        columns: &[&str],
        convert: impl FnMut(&Row) -> T,
    ) -> Result<Rows<T>> {
        match self.has(table) {
            true => self.rows(table, columns, convert),
            false => Ok(Rows::default()),
        }
    }

    fn scan(
        &self,
        table: &str,
        columns: &[&str],
        mut visit: impl FnMut(&Row) -> Result<()>,
    ) -> Result<()> {
        let query = format!(
            "SELECT _rowid_, {} FROM {table} NOT INDEXED",
            columns.join(", ")
        );
        let mut statement = self.connection.prepare(&query).map_err(damaged)?;
        let (mut rows, mut last) = (statement.query([]).map_err(damaged)?, None);
        while let Some(row) = rows.next().map_err(damaged)? {
            let key = row.get(0).map_err(damaged)?;
            // A tree of pages that leads to one page twice could be scanned for ever.
            ensure!(
                last.replace(key) < Some(key),
                damaged("rows are out of order")
            );
            let row = Row { key, row, table };
            let length = |column| row.value(column).as_bytes().map_or(0, <[u8]>::len);
            let left = (self.text_left.get()).checked_sub((0..columns.len()).map(length).sum());
            (self.text_left).set(left.ok_or_else(|| damaged("rows share their text"))?);
            visit(&row)?;
        }
        Ok(())
    }
}
