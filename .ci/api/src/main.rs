//! Prints a crate's public API, an item a line, from rustdoc's JSON.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let json = std::env::args().nth(1).ok_or("give the path of rustdoc's JSON")?;
    let api = public_api::Builder::from_rustdoc_json(json).omit_blanket_impls(true).build()?;
    // Derived impls are promises, and so are `Send` and `Sync`; the methods that they bring are noise.
    let noise = [
        "Freeze",
        "Unpin for",
        "UnwindSafe",
        "StructuralPartialEq",
        "::fmt(",
        "::clone(",
        "::eq(",
        "cmp(",
        "::hash<",
        "serialize<",
        "schema(",
        "::schema_",
    ];
    let mut items: Vec<_> = api.items().map(ToString::to_string).collect();
    items.retain(|item| !noise.iter().any(|word| item.contains(word)));
    println!("{}", items.join("\n"));
    Ok(())
}
