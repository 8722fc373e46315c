//! Dates and times of day.

use tree_data::{Dataset, DateOrder};
use tree_model::TemporalType;

use crate::{assert_rejected, read, read_with_options, read_with_schema};

fn make_date_csv(fields: &[&str]) -> String {
    crate::make_csv("t;y", fields.len(), |row| format!("{};{}", fields[row], ["a", "b"][row % 2]))
}

fn get_first_value(data: &Dataset) -> (f64, Option<TemporalType>) {
    (data.features().row(0)[0], data.schema().features[0].temporal_type)
}

#[test]
fn date_formats_give_equal_seconds() {
    // From `date -u -d 2024-03-25 +%s`.
    let day = 1_711_324_800.0;
    let afternoon = 52_200.0;
    for field in [
        "2024-03-25",
        "2024/3/25",
        "25/03/2024",
        "3/25/24",
        "25.03.2024",
        "25 Mar 2024",
        "25-MAR-24",
        "March 25, 2024",
        "Mon, 25 Mar 2024",
        "2024年3月25日",
    ] {
        assert_eq!(
            get_first_value(&read(make_date_csv(&[field, "NA", field]))),
            (day, Some(TemporalType::Date)),
            "{field}"
        );
    }
    for field in [
        "2024-03-25 14:30",
        "2024-03-25T14:30:00Z",
        "2024-03-25T16:30:00.000+02:00",
        "2024-03-25 09:30:00-0500",
        "3/25/2024 2:30 PM",
        "25/03/2024 14.30.00",
    ] {
        assert_eq!(
            get_first_value(&read(make_date_csv(&[field, field]))),
            (day + afternoon, Some(TemporalType::Date)),
            "{field}"
        );
    }
    for field in ["14:30", "14:30:00", "2:30 pm", "14.30.00"] {
        assert_eq!(
            get_first_value(&read(make_date_csv(&[field, field]))),
            (afternoon, Some(TemporalType::TimeOfDay)),
            "{field}"
        );
    }
}

#[test]
fn ambiguous_field_order_is_rejected() {
    let ambiguous = make_date_csv(&["03/04/2024", "05/04/2024"]);
    assert_rejected(
        &ambiguous,
        "line 2: column \"t\": \"03/04/2024\" can be read in two ways; set `dates`",
    );
    let [april, march] =
        ["2024-04-03", "2024-03-04"].map(|day| get_first_value(&read(make_date_csv(&[day, day]))));
    assert_eq!(
        get_first_value(
            &read_with_options(&ambiguous, |reader| reader.dates(DateOrder::DayFirst))
                .unwrap()
                .data
        ),
        april
    );
    assert_eq!(
        get_first_value(
            &read_with_options(&ambiguous, |reader| reader.dates(DateOrder::MonthFirst))
                .unwrap()
                .data
        ),
        march
    );
    assert_eq!(get_first_value(&read(make_date_csv(&["03/04/2024", "03/13/2024"]))), march);
}

#[test]
fn invalid_date_is_rejected_and_codes_are_not_dates() {
    assert_rejected(
        make_date_csv(&["2024-02-28", "2024-02-29", "2024-02-30"]),
        "line 4: column \"t\": \"2024-02-30\" is not a date",
    );
    assert_eq!(get_first_value(&read(make_date_csv(&["1.2.10", "1.3.11"]))), (0.0, None));
    let kept = read_with_options(make_date_csv(&["2024-02-28", "2024-02-29"]), |reader| {
        reader.categorical("t")
    });
    assert_eq!(get_first_value(&kept.unwrap().data), (0.0, None));
}

fn read_seconds(day: &str) -> f64 {
    get_first_value(&read(make_date_csv(&[day, day]))).0
}

#[test]
fn date_order_applies_to_every_separator() {
    for text in ["07.12.2024", "07-12-2024", "07/12/24"] {
        let data = read_with_options(make_date_csv(&[text, text]), |reader| {
            reader.dates(DateOrder::MonthFirst)
        })
        .unwrap()
        .data;
        assert_eq!(get_first_value(&data).0, read_seconds("2024-07-12"), "{text}");
    }
    assert_eq!(read_seconds("07.12.2024"), read_seconds("2024-12-07"));
    let wrong = read_with_options(make_date_csv(&["25/03/2024", "26/03/2024"]), |reader| {
        reader.dates(DateOrder::MonthFirst)
    });
    assert!(wrong.unwrap_err().contains("not valid in the order that `dates` gives"));
}

#[test]
fn ambiguous_year_requires_option() {
    let year_first = make_date_csv(&["24/04/11", "24/10/27"]);
    assert_rejected(&year_first, "\"24/04/11\" can be read in two ways");
    let data =
        read_with_options(year_first, |reader| reader.dates(DateOrder::YearFirst)).unwrap().data;
    assert_eq!(get_first_value(&data).0, read_seconds("2024-04-11"));

    let births = make_date_csv(&["01/07/52", "11/20/91"]);
    assert_rejected(&births, "line 2: column \"t\": \"01/07/52\" has a two-digit year");
    let data = read_with_options(births, |reader| reader.first_year(1930)).unwrap().data;
    assert_eq!(get_first_value(&data).0, read_seconds("1952-01-07"));
    assert_eq!(
        read_with_schema(&data.schema(), "t\n02/03/31\n").unwrap(),
        format!("[[{:?}]]", read_seconds("1931-02-03"))
    );
}

#[test]
fn ambiguous_date_follows_model() {
    let schema = read(make_date_csv(&["03/04/2024", "03/13/2024"])).schema();
    for (text, day) in [("05/06/2024", "2024-05-06"), ("25/06/2024", "2024-06-25")] {
        assert_eq!(
            read_with_schema(&schema, format!("t\n{text}\n")).unwrap(),
            format!("[[{:?}]]", read_seconds(day))
        );
    }
    let mixed = read_with_schema(&schema, "t\n05/06/2024\n25/06/2024\n").unwrap_err();
    assert!(
        mixed.contains("line 2: column \"t\": \"05/06/2024\" can be read in two ways"),
        "{mixed}"
    );
}
