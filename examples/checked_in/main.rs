//! Classifies the rows of a CSV file with the generated Rust that is checked in beside this file.

mod penguins;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("expected the path of penguins.csv as an argument")?;
    let mut correct_count = 0;
    let mut row_count = 0;
    for line in std::fs::read_to_string(path)?.lines().skip(1) {
        let fields: Vec<&str> = line.split(',').collect();
        let [species, island, length, depth, flipper, mass, sex, _year] = fields[..] else {
            return Err(format!("expected 8 fields in {line:?}").into());
        };
        let parse_number = |field: &str| field.parse().unwrap_or(penguins::MISSING);
        let input = penguins::Input {
            island: penguins::Island::from_name(island),
            bill_length_mm: parse_number(length),
            bill_depth_mm: parse_number(depth),
            flipper_length_mm: parse_number(flipper),
            body_mass_g: parse_number(mass),
            sex: penguins::Sex::from_name(sex),
        };
        correct_count += usize::from(penguins::predict(&input).name() == species);
        row_count += 1;
    }
    println!("Compiled Rust: {correct_count} of {row_count} predictions correct");
    Ok(())
}
