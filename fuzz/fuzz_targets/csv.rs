//! CSV and TSV in every dialect, up to a trained model and its predictions.

#![no_main]

use trainyard_fuzz::use_table as run;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 5] {
    [
        "x,city,y\n1.5,Oslo,yes\n-2e3,\"a,\"\"b\"\"\",no\nNA,,yes\n",
        "\u{feff}Sales 2024\r\n\r\nx;share;y\r\n1,5;12%;1\r\n;;\r\n1.234,5;inf;2\r\n",
        "1\t2\t0\n3\t4\t1\n",
        "sep=|\nflag|y\ntrue|0.5\nFALSE|1.5\n",
        ",x,y\n0,\"1\n\",a\n1,2024-01-02,b\n2,3,c",
    ]
}
