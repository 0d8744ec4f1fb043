//! An open Parquet file and what its footer says.

use std::{
    fs::File,
    io::{self, BufReader, Read},
    sync::Arc,
};

use arrow_schema::{DataType, TimeUnit};
use bytes::Bytes;
use parquet::{
    arrow::{
        ProjectionMask,
        arrow_reader::{
            ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder,
            statistics::StatisticsConverter,
        },
    },
    basic::{Compression, Type as Physical},
    file::reader::{ChunkReader, Length},
    schema::types::{SchemaDescriptor, Type as StoredType, TypePtr},
};

use super::{
    convert::{convert, our_type},
    dictionary,
};
use crate::{
    error::{Code, Error, Result},
    format::{InputFile, input::modified, read_at},
    tuple::{Faults, Schema, Type},
};

pub struct ParquetFile {
    pub input: Arc<InputFile>,
    file: SharedFile,
    metadata: ArrowReaderMetadata,
    /// The same, asking for text as its dictionary and the places in that.
    with_dictionaries: ArrowReaderMetadata,
    pub schema: Schema,
}

/// Row groups that are decoded apart from the others.
pub struct Stripe {
    groups: std::ops::Range<usize>,
    /// Counted from 0.
    pub first_row: u64,
    pub rows: u64,
}

fn unreadable(file: &InputFile, error: impl std::fmt::Display) -> Error {
    Error::backend(Code::InputUnreadable, format!("cannot read {} as Parquet: {error}", file.path.display()))
}

impl ParquetFile {
    pub fn open(input: &Arc<InputFile>) -> Result<Self> {
        let file = File::open(&input.path).map_err(|error| input.error(&error))?;
        let load = |options: ArrowReaderOptions| {
            ArrowReaderMetadata::load(&file, options.with_skip_arrow_metadata(true))
                .map_err(|error| unreadable(input, error))
        };
        let mut stored = load(ArrowReaderOptions::new())?;
        let types: Vec<Type> = stored.schema().fields().iter().map(|field| our_type(field.data_type())).collect();
        if types.contains(&Type::Interval) {
            let schema =
                with_plain_intervals(stored.parquet_schema(), &types).map_err(|error| unreadable(input, error))?;
            stored = load(ArrowReaderOptions::new().with_parquet_schema(Arc::new(schema)))?;
        }
        let chunks = stored.metadata().row_groups().iter().flat_map(|group| group.columns());
        if chunks
            .map(|chunk| chunk.compression())
            .any(|packing| matches!(packing, Compression::BROTLI(_) | Compression::LZO))
        {
            return Err(unreadable(input, "it is packed with Brotli or LZO; Snappy, gzip, LZ4 and zstd can be read"));
        }
        // Text is asked for as views, which saves copying it; old timestamps as microseconds, which reach the year 9999.
        let leaves = stored.parquet_schema().columns().iter();
        let old_times: Vec<_> = leaves.filter(|column| column.physical_type() == Physical::INT96).collect();
        let is_old_time = |name: &str| old_times.iter().any(|column| column.path().parts() == [name]);
        let with_text_as = |text: DataType| {
            let wanted = stored.schema().fields().iter().map(|field| match field.data_type() {
                DataType::Utf8 => field.as_ref().clone().with_data_type(text.clone()),
                _ if is_old_time(field.name()) => {
                    field.as_ref().clone().with_data_type(DataType::Timestamp(TimeUnit::Microsecond, None))
                }
                _ => field.as_ref().clone(),
            });
            let options =
                ArrowReaderOptions::new().with_schema(Arc::new(arrow_schema::Schema::new(wanted.collect::<Vec<_>>())));
            ArrowReaderMetadata::try_new(stored.metadata().clone(), options).map_err(|error| unreadable(input, error))
        };
        let (metadata, with_dictionaries) =
            (with_text_as(DataType::Utf8View)?, with_text_as(dictionary::stored_type())?);
        let fields = metadata.schema().fields();
        let names =
            crate::format::csv::head::names(&fields.iter().map(|field| field.name().clone()).collect::<Vec<_>>());
        let schema = names.into_iter().zip(types).collect();
        Ok(Self {
            input: input.clone(),
            file: SharedFile { len: file.len(), file: Arc::new(file), at: 0 },
            metadata,
            with_dictionaries,
            schema,
        })
    }

    pub fn error(&self, why: impl std::fmt::Display) -> Error {
        unreadable(&self.input, why)
    }

    /// Columns are read long after the footer, and must come from the same file as it did.
    pub fn check_unchanged(&self) -> Result<()> {
        let now = self.file.file.metadata().map_err(|error| self.input.error(&error))?;
        match &self.input.fingerprint {
            Some(pinned) if (pinned.size, pinned.modified) != (now.len(), modified(&now)) => Err(self.input.changed()),
            _ => Ok(()),
        }
    }

    fn group_sizes(&self) -> impl Iterator<Item = u64> {
        self.metadata.metadata().row_groups().iter().map(|group| group.num_rows().unsigned_abs())
    }

    pub fn rows(&self) -> u64 {
        self.group_sizes().fold(0, u64::saturating_add)
    }

    /// For each column, how much of its unpacked pages a row takes on average, rounded up.
    pub fn row_bytes(&self) -> Vec<u64> {
        let (mut sizes, rows) = (vec![0_u64; self.schema.len()], self.rows().max(1));
        for group in self.metadata.metadata().row_groups() {
            for (leaf, chunk) in group.columns().iter().enumerate() {
                let size = &mut sizes[self.metadata.parquet_schema().get_column_root_idx(leaf)];
                *size = size.saturating_add(chunk.uncompressed_size().unsigned_abs());
            }
        }
        sizes.into_iter().map(|size| size.div_ceil(rows)).collect()
    }

    /// Whether converting a column might fail a row. Only a time can, and not if the file's statistics rule that out.
    pub fn may_fail(&self, column: usize) -> bool {
        let is_in_range = || {
            let (fields, groups) = (self.metadata.schema(), self.metadata.metadata().row_groups());
            let statistics =
                StatisticsConverter::try_new(fields.field(column).name(), fields, self.metadata.parquet_schema())
                    .ok()?;
            let ends = [statistics.row_group_mins(groups).ok()?, statistics.row_group_maxes(groups).ok()?];
            Some(ends.iter().all(|ends| {
                convert(ends, &self.schema[column], &mut Faults::default()).is_ok_and(|ends| ends.null_count() == 0)
            }))
        };
        matches!(self.schema[column].ty, Type::Date | Type::Timestamp) && is_in_range() != Some(true)
    }

    /// Row groups are taken together until they are long enough to repay setting up decoders.
    pub fn stripes(&self) -> Vec<Stripe> {
        const MIN_ROWS: u64 = 64 << 10;
        let mut stripes = Vec::<Stripe>::new();
        for (group, rows) in self.group_sizes().enumerate() {
            match stripes.last_mut() {
                Some(open) if open.rows < MIN_ROWS => {
                    (open.groups.end, open.rows) = (group + 1, open.rows.saturating_add(rows))
                }
                last => {
                    let first_row = last.map_or(0, |last| last.first_row.saturating_add(last.rows));
                    stripes.push(Stripe { groups: group..group + 1, first_row, rows });
                }
            }
        }
        stripes
    }

    /// A batch that spanned two row groups would need a dictionary of its own.
    fn has_one_dictionary(&self, column: usize, stripe: &Stripe) -> bool {
        let (groups, leaves) =
            (&self.metadata.metadata().row_groups()[stripe.groups.clone()], self.metadata.parquet_schema());
        let leaf = (0..leaves.num_columns()).find(|&leaf| leaves.get_column_root_idx(leaf) == column);
        matches!((groups, leaf), ([group], Some(leaf)) if group.columns().get(leaf).is_some_and(dictionary::covers))
    }

    /// One column of a stripe, without its first rows, in batches of this many.
    pub fn batches(
        &self,
        column: usize,
        stripe: &Stripe,
        mut skipped: u64,
        rows: usize,
    ) -> Result<ParquetRecordBatchReader> {
        let sizes = self.group_sizes().skip(stripe.groups.start);
        let passed = sizes.take_while(|&size| skipped.checked_sub(size).map(|rest| skipped = rest).is_some()).count();
        let metadata = if self.has_one_dictionary(column, stripe) { &self.with_dictionaries } else { &self.metadata };
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), metadata.clone())
            .with_projection(ProjectionMask::roots(self.metadata.parquet_schema(), [column]))
            .with_row_groups(stripe.groups.clone().skip(passed).collect())
            .with_batch_size(rows);
        let builder = if skipped == 0 { builder } else { builder.with_offset(skipped as usize) };
        builder.build().map_err(|error| self.error(error))
    }
}

/// The library drops an interval's months, so its twelve bytes are asked for as they are.
fn with_plain_intervals(stored: &SchemaDescriptor, types: &[Type]) -> parquet::errors::Result<SchemaDescriptor> {
    let plain = |(field, ty): (&TypePtr, &Type)| match ty {
        Type::Interval => StoredType::primitive_type_builder(field.name(), Physical::FIXED_LEN_BYTE_ARRAY)
            .with_length(12)
            .with_repetition(field.get_basic_info().repetition())
            .build()
            .map(Arc::new),
        _ => Ok(field.clone()),
    };
    let fields = stored.root_schema().get_fields().iter().zip(types).map(plain).collect::<Result<_, _>>()?;
    Ok(SchemaDescriptor::new(Arc::new(StoredType::group_type_builder(stored.name()).with_fields(fields).build()?)))
}

/// The library reads a `File` by seeking, which threads cannot do at once.
#[derive(Clone)]
struct SharedFile {
    file: Arc<File>,
    len: u64,
    at: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.len.saturating_sub(self.at).min(buffer.len() as u64) as usize;
        read_at(&self.file, &mut buffer[..len], self.at)?;
        self.at += len as u64;
        Ok(len)
    }
}

impl Length for SharedFile {
    fn len(&self) -> u64 {
        self.len
    }
}

impl ChunkReader for SharedFile {
    type T = BufReader<Self>;

    fn get_read(&self, at: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(Self { at, ..self.clone() }))
    }

    fn get_bytes(&self, at: u64, len: usize) -> parquet::errors::Result<Bytes> {
        // A damaged length must not be believed so far as to make room for it.
        let mut bytes = vec![0; len.min(self.len as usize + 1)];
        read_at(&self.file, &mut bytes, at)?;
        Ok(bytes.into())
    }
}
