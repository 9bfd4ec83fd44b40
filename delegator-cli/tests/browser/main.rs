//! The inbox page in headless Chromium.
