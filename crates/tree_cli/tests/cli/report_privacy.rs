//! What `report` copies from the data.

use crate::CliFixture;

#[test]
fn report_embeds_rows_only_with_the_rows_option() {
    let fixture = CliFixture::new();
    fixture.run_ok("train penguins.csv --target species --drop year -o m.json");
    let count_embedded_rows = |options: &str| {
        fixture.run_ok(&format!("report m.json penguins.csv -o r.html {options}"));
        fixture.read("r.html").matches("\"values\":[\"").count()
    };
    assert_eq!(count_embedded_rows(""), 0);
    assert_eq!(count_embedded_rows("--rows 3"), 3);
}
