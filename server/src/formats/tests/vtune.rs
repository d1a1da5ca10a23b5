//! VTune reports that were edited, or saved in another way.

use super::*;

fn total(text: &str) -> i64 {
    read(text).unwrap().self_costs().map(|costs| costs[0]).sum()
}

#[test]
fn a_sum_is_not_counted_again() {
    for rows in [
        "f,1.5,m\ng,0.5,m\n,2.0,\n",
        "f,1.5,m\ng,0.5,m\nGrand Total,2.0,\n",
        "f,1.5,m\ng,0.5,m\nSumme,2,\n",
        ",2.0,\nf,1.5,m\ng,0.5,m\n",
        "f,1,m\ng,0.5,m\n,1.5,m Total\nh,0.5,n\n,0.5,n Total\n,2,Grand Total\n",
        // These rows are code.
        "f,1,m\nsum,1,m\n",
        "f,1,m\n[Unknown],1,[Unknown]\n",
        "f,1.5,m\n[Outside any known module],0.5,\n",
        "[Outside any known module],0.5,\nf,1.5,m\n",
    ] {
        let text = format!("Function,CPU Time,Module\n{rows}");
        assert_eq!(total(&text), 2_000_000_000, "{rows}");
    }
    for text in [
        "Function,CPU Time\nf,1\ng,1\n",
        "Function,CPU Time,Source File\nf,1.5,a.c\ntotal,0.5,a.c\n",
        "Source File,Source Line,CPU Time\na.c,1,1\na.c,2,1\n,,2\n",
        "Function Stack,CPU Time:Self,Module\nTotal,0,\n f,1.5,m\n  g,0.5,m\n,2,\n",
        "Function,Function Stack,CPU Time,Module\nf,,2,m\n,main,2,m\nTotal,,4,\n",
    ] {
        assert_eq!(total(text), 2_000_000_000, "{text}");
    }
}

#[test]
fn the_index_of_a_call_graph_needs_no_title() {
    let text = "\
Index  CPU Time:Self  CPU Time:Children  Name  Index
-----  -------------  -----------------  ----  -----
[0]    1.0            0.0                main  [0]

Index  Function
-----  --------
[0]    main
";
    check(
        text,
        expect![[r#"
        VTune, CPU Time in ns
        main: [1000000000]
    "#]],
    );
}

#[test]
fn bytes_that_are_not_utf8_do_not_shift_columns() {
    let text =
        b"Function  CPU Time\n--------  --------\ngr\xf6\xdfe     1.5\ngr\xfc\xdfe     0.5\n";
    check(
        text,
        expect![[r#"
        VTune, CPU Time in ns
        gr�F6�DFe: [1500000000]
        gr�FC�DFe: [500000000]
    "#]],
    );
}
