//! Collectors on fixture trees and a fake kernel.
