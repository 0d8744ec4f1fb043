//! The order that `sort` gives, against the standard library's.

use proptest::prelude::*;
use trapline::{
    node::Gathering,
    node::spill::{SortField, Sorter},
    tuple::{
        Batch, Type,
        cell::{Read, collect, collect_nullable},
        order::{Key, sorted_rows},
    },
};

use crate::{common::Folder, seeded};

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn sorting_by_words_agrees_with_a_stable_sort_by_values(
        rows in prop::collection::vec(
            (prop::option::of("(abcdefg){0,3}[a\0é]{0,2}"), prop::option::of(prop::sample::select(vec![-1.5, -0.0, 0.0, 2.0, f64::INFINITY])), -2..2_i128),
            0..60,
        ),
        descending in any::<[bool; 3]>(),
    ) {
        let columns = [
            (collect_nullable(rows.iter().map(|row| row.0.clone())), Type::Text),
            (collect_nullable(rows.iter().map(|row| row.1)), Type::Float),
            (collect_nullable(rows.iter().map(|row| Some(row.2 * (3 << 62)))), Type::Decimal(38, 0)),
        ];
        let keys: Vec<Key> = columns.iter().zip(descending).map(|((values, ty), descending)| Key { values, ty: *ty, descending }).collect();
        fn order<T: PartialOrd>(a: Option<T>, b: Option<T>, descending: bool) -> std::cmp::Ordering {
            a.is_none().cmp(&b.is_none()).then(if descending { b.partial_cmp(&a) } else { a.partial_cmp(&b) }.unwrap())
        }
        let mut expected: Vec<u32> = (0..rows.len() as u32).collect();
        expected.sort_by(|&a, &b| {
            let (a, b) = (&rows[a as usize], &rows[b as usize]);
            order(a.0.as_ref(), b.0.as_ref(), descending[0]).then(order(a.1, b.1, descending[1])).then(order(Some(a.2), Some(b.2), descending[2]))
        });
        prop_assert_eq!(sorted_rows(&keys, rows.len()), expected);
    }

    #[test]
    fn ints_that_differ_only_in_their_last_bits_are_told_apart(
        ints in prop::collection::vec(prop_oneof![-9..9_i64, Just(i64::MIN), Just(i64::MAX), any::<i64>()], 0..300),
    ) {
        let mut expected: Vec<u32> = (0..ints.len() as u32).collect();
        expected.sort_by_key(|&row| ints[row as usize]);
        let key = Key { values: &collect(ints.clone()), ty: Type::Int, descending: false };
        prop_assert_eq!(sorted_rows(&[key], ints.len()), expected);
    }
}

#[test]
fn a_large_sort_and_a_top_n_that_prunes_are_stable() {
    let folder = Folder::new();
    let key = |id: u64| id * 7919 % 1009;
    folder.write(
        "a.csv",
        (0..70_000).fold("id,k\n".to_owned(), |text, id| text + format!("{id},{}\n", key(id)).as_str()),
    );
    let mut ids: Vec<u64> = (0..70_000).collect();
    ids.sort_by_key(|&id| key(id));
    for limit in [100, ids.len()] {
        let nodes = format!(
            r#"{{"id": "in", "kind": "read_csv", "path": "a.csv", "types": {{"k": "int"}}}}
               {{"id": "s", "kind": "sort", "from": "in", "by": "k", "limit": {limit}}}
               {{"id": "out", "kind": "write_lines", "from": "s", "field": "id", "path": "-"}}"#
        );
        assert!(
            folder
                .flow("", &nodes)
                .run("")
                .succeeded()
                .stdout
                .lines()
                .map(|id| id.parse::<u64>().unwrap())
                .eq(ids[..limit].iter().copied())
        );
    }
}

#[test]
fn rows_that_are_dealt_into_buckets_keep_a_stable_order() {
    const ROWS: i64 = 90_000;
    let spread: fn(i64) -> Option<i64> = |id| (id % 11 != 0).then_some(id * 7919 % 5003 - 2000);
    let lopsided: fn(i64) -> Option<i64> =
        |id| [None, Some(i64::MAX), Some(i64::MIN), Some(7), Some(7)][id as usize % 5];
    let text = |id: i64| format!("a text that is long {}", id % 3);
    for (key, descending, piece_rows) in
        [(spread, false, 5000), (spread, true, 700), (lopsided, false, 4096), (Some, true, 3000)]
    {
        let fields = vec![
            SortField { index: 1, ty: Type::Int, descending },
            SortField { index: 2, ty: Type::Text, descending: false },
        ];
        let (mut sorter, mut ids) = (Sorter::new(fields, None, usize::MAX), Vec::from_iter(0..ROWS));
        for piece in ids.chunks(piece_rows) {
            let ids = || piece.iter().copied();
            let columns = [collect(ids()), collect_nullable(ids().map(key)), collect(ids().map(text))];
            sorter.consume(&Batch::new(columns.map(Into::into).into(), piece.len())).unwrap();
        }
        ids.sort_by_cached_key(|&id| {
            (key(id).is_none(), key(id).map(|key| if descending { !key } else { key }), text(id))
        });
        let sorted = sorter.sorted().flat_map(|batch| i64::values(batch.unwrap().columns[0].array()).to_vec());
        assert!(sorted.eq(ids), "with descending {descending} and pieces of {piece_rows}");
    }
}
