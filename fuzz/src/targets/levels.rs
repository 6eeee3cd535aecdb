//! Sound levels become masks and offsets that shred back to the same levels and values, wherever pages and batches are
//! cut. Any other levels are refused.

use std::sync::Arc;

use arbitrary::Arbitrary;
use marquetry::{Bytes, Result};
use marquetry_base::Pool;
use marquetry_codec::Codec;
use marquetry_column::read::{Batch, Chunk, ChunkReader, Nest, Plan, Values};
use marquetry_encoding::{bit_width, hybrid};
use marquetry_format::schema::{Content, Node, Physical, Repetition, Schema};
use marquetry_format::thrift::{DataPageHeader, Encoding, PageHeader};
use marquetry_kernels::Bitmap;

use crate::{force_simd, spelled};

#[derive(Arbitrary)]
struct Case<'a> {
    nesting: [Option<Nest>; 5],
    optional: bool,
    /// Whether unsound levels are mended.
    sound: bool,
    simd: u8,
    page_entries: u8,
    batch_rows: u8,
    /// A repetition level in each high half, and a definition level in each low one.
    levels: &'a [u8],
}

/// A repetition level, a definition level, and any value.
type Entry = (u8, u8, Option<u32>);

/// Checks one input.
pub fn run(data: &[u8]) {
    let Some(case) = spelled::<Case>(data) else { return };
    let nesting: Vec<_> = case.nesting.into_iter().flatten().collect();
    // The definition level from which an entry is an item of each list. Every entry is one of the rows.
    let (mut items, mut max) = (vec![0], 0);
    for nest in &nesting {
        max += u8::from(nest.optional) + u8::from(nest.repeated);
        items.extend(nest.repeated.then_some(max));
    }
    max += u8::from(case.optional);

    let (mut entries, mut is_sound) = (Vec::<Entry>::new(), true);
    for (byte, number) in case.levels.iter().zip(1..) {
        let (mut repetition, definition) = ((byte >> 4) % items.len() as u8, (byte & 15) % (max + 1));
        let least = entries.last().map_or(0, |before| before.1.min(definition));
        while case.sound && items[usize::from(repetition)] > least {
            repetition -= 1;
        }
        is_sound &= items[usize::from(repetition)] <= least;
        entries.push((repetition, definition, (definition == max).then_some(number)));
    }

    let content = Content::Leaf(Physical::Int32);
    let leaf = Node { name: "n".into(), repetition: Repetition::Required, id: None, annotation: None, content };
    let mut column = Schema::new("table", vec![leaf]).unwrap().columns()[0].clone();
    (column.max_repetition, column.max_definition) = (items.len() as u8 - 1, max);
    let plan = Plan { nesting, ..Plan::flat(column) };
    force_simd(case.simd.into());
    let found = read(&case, Arc::new(plan), &entries);
    assert_eq!(found.ok(), is_sound.then_some(entries));
}

fn read(case: &Case, plan: Arc<Plan>, entries: &[Entry]) -> Result<Vec<Entry>> {
    let bytes: Bytes = entries.chunks(usize::from(case.page_entries) + 1).flat_map(|it| page(&plan, it)).collect();
    // A chunk that starts inside a row is refused only if there is a row to read.
    let mut rows = entries.iter().enumerate().filter(|(index, entry)| *index == 0 || entry.0 == 0).count();
    let (range, source, entries) = (0..bytes.len() as u64, Arc::new(bytes), entries.len() as u64);
    let chunk = Chunk { source, range, codec: Codec::None, entries, rows: rows as u64, cipher: None };
    let (mut reader, mut found) = (ChunkReader::new(plan.clone(), chunk)?, Vec::new());
    while rows > 0 {
        let count = rows.min(usize::from(case.batch_rows) + 1);
        let batch = reader.read(count)?;
        (0..count).for_each(|row| shred(&plan, &batch, 0, row, [0; 3], &mut found));
        rows -= count;
    }
    Ok(found)
}

fn page(plan: &Plan, entries: &[Entry]) -> Vec<u8> {
    let (repetition, definition) = entries.iter().map(|entry| (entry.0, entry.1)).unzip::<_, _, Vec<_>, Vec<_>>();
    let mut body = Vec::new();
    for (levels, max) in [(repetition, plan.column.max_repetition), (definition, plan.column.max_definition)] {
        if max > 0 {
            let mut runs = Pool::default().empty();
            hybrid::encode(&levels, bit_width(max.into()), &mut runs).unwrap();
            body.extend([&(runs.len() as u32).to_le_bytes(), &runs[..]].concat());
        }
    }
    body.extend(entries.iter().filter_map(|entry| entry.2).flat_map(u32::to_le_bytes));
    let data_page_header = Some(DataPageHeader {
        num_values: entries.len() as i32,
        definition_level_encoding: Encoding::RLE,
        repetition_level_encoding: Encoding::RLE,
        ..Default::default()
    });
    let (size, mut page) = (body.len() as i32, Vec::new());
    PageHeader { uncompressed_page_size: size, compressed_page_size: size, data_page_header, ..Default::default() }
        .encode(&mut page);
    [page, body].concat()
}

/// Appends the entries of one slot. `levels` are its repetition and definition so far, and the lists above it.
fn shred(plan: &Plan, batch: &Batch, depth: usize, slot: usize, levels: [u8; 3], out: &mut Vec<Entry>) {
    let [repetition, definition, lists] = levels;
    let is_set = |bits: &Option<Bitmap>| bits.as_ref().is_none_or(|bits| bits.get(slot));
    let Some((nest, shape)) = plan.nesting.get(depth).zip(batch.shapes.get(depth)) else {
        let Values::Fixed(values) = &batch.values else { panic!("the values are not numbers") };
        let value = is_set(&batch.present).then(|| values.typed()[slot]);
        return out.push((repetition, if value.is_some() { plan.column.max_definition } else { definition }, value));
    };
    if !is_set(&shape.validity) {
        return out.push((repetition, definition, None));
    }
    let definition = definition + u8::from(nest.optional);
    let Some(offsets) = shape.offsets.as_deref().map(bytemuck::cast_slice::<u8, u32>) else {
        return shred(plan, batch, depth + 1, slot, [repetition, definition, lists], out);
    };
    let items = offsets[slot] as usize..offsets[slot + 1] as usize;
    out.extend(items.is_empty().then_some((repetition, definition, None)));
    for item in items.clone() {
        let repetition = if item == items.start { repetition } else { lists + 1 };
        shred(plan, batch, depth + 1, item, [repetition, definition + 1, lists + 1], out);
    }
}
