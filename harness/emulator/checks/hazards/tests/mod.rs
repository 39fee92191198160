mod libraries;
mod rules;
