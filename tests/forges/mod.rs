//! One contract that every forge meets, through the built binary.
//!
//! A forge joins with a [`driver::Driver`] and one call of [`contract!`].

mod bitbucket;
mod driver;
mod finding;
mod github;
mod scene;

/// Makes every test of the contract for one forge. `$start` is a `fn(&Path) -> impl Driver`, given a folder to use.
macro_rules! contract {
    ($start:expr) => {
        $crate::forges::contract! { $start;
            finding: is_found_by_number_url_and_branch, is_found_by_the_ci_jobs_variables;
        }
    };
    ($start:expr; $($module:ident: $($test:ident),+;)+) => {
        $($(#[test]
        fn $test() {
            $crate::forges::$module::$test($crate::forges::scene::Scene::new($start));
        })+)+
    };
}
use contract;
