//! `devices`, `doctor` and `inspect`.

mod capture;
mod compilers;
mod devices;
mod doctor;
mod inspect;
mod libraries;
mod selection;
