use prmend_sdk::*;
#[derive(Default)]
struct P;
impl Parser for P {
    fn parse(&self, _: &Comment) -> Reading {
        Reading::default()
    }
}
export!(parser P);
