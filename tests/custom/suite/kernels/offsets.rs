use gridstride::Result;
use offsets::wrapping_offsets;

use crate::on_both;

crate::ptx_of!("offsets");

#[test]
fn narrow_offsets_wrap() -> Result<()> {
    on_both(|device| {
        let (table, mut found) = (device.upload(&(0..300).collect::<Vec<u32>>())?, device.zeros(2)?);
        device.load(PTX, wrapping_offsets())?.run((&table, &device.upload(&[4, 127])?, &mut found))?;
        assert_eq!(device.download(&found)?, [[154, 155, 150, 149], [277, 22, 149, 150]]);
        Ok(())
    })
}
