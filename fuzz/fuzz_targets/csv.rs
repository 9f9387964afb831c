//! CSV and TSV in every dialect, up to a trained model and its predictions.

#![no_main]

use trainyard_fuzz::use_table as run;

trainyard_fuzz::target!(seeds, run);

fn seeds() -> [&'static str; 10] {
    [
        "x,city,y\n1.5,Oslo,yes\n-2e3,\"a,\"\"b\"\"\",no\nNA,,yes\n",
        "\u{feff}Sales 2024\r\n\r\nx;share;y\r\n1,5;12%;1\r\n;;\r\n1.234,5;inf;2\r\n",
        "1\t2\t0\n3\t4\t1\n",
        "sep=|\nflag|y\ntrue|0.5\nFALSE|1.5\n",
        ",x,y\n0,\"1\n\",a\n1,2024-01-02,b\n2,3,c",
        "day,at,y\n2024-01-31,2024-01-31T08:30:00+01:00,1\n2024-02-29,2024-02-29 23:59:59.5Z,0\n",
        "day;time;y\n31.01.2024;08:30;1\n01.02.2024;23:59:59;0\n;;1\n",
        "    x  city         y\n  1.5  Oslo         1\n-20.0  \"New York\"   0\n",
        // R's `write.table` gives the column of row names no name.
        "\"x\" \"city\" \"y\"\n\"1\" 1.5 \"Oslo\" TRUE\n\"2\" NA \"Rome\" FALSE\n",
        "# x y\n1.000000000000000000e+00 0.0e+00\n2.500000000000000000e+00 1.0e+00\n",
    ]
}
