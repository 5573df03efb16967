pub fn pack() -> anyhow::Result<()> {
    Ok(())
}
