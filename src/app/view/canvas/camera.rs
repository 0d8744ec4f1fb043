use eframe::egui::{FontId, PointerButton, Pos2, Rect, Response, Ui, Vec2, vec2};

use crate::{app::model::layout::NODE_SIZE, flow::Document};

const ZOOMS: std::ops::RangeInclusive<f32> = 0.2..=2.0;
/// Room around the nodes for badges and for wires that turn back.
const MARGIN: Vec2 = vec2(34.0, 28.0);

/// Which part of the flow is in view.
pub struct Camera {
    /// Where the flow's origin is, from the canvas's corner.
    pub pan: Vec2,
    pub zoom: f32,
    /// The last click was on the canvas, so copy and paste are about nodes.
    pub is_active: bool,
    corner: Pos2,
    /// The whole flow is kept in view as the canvas changes size, until the user moves something.
    is_fitted: bool,
    fitted_size: Vec2,
    wanted_node: Option<String>,
}

impl Default for Camera {
    fn default() -> Self {
        Self {
            pan: MARGIN,
            zoom: 1.0,
            is_active: true,
            corner: Pos2::ZERO,
            is_fitted: true,
            fitted_size: Vec2::ZERO,
            wanted_node: None,
        }
    }
}

impl Camera {
    pub fn fit(&mut self) {
        (self.is_fitted, self.fitted_size) = (true, Vec2::ZERO);
    }

    /// Brings a node into view if it is not.
    pub fn reveal(&mut self, node: &str) {
        self.wanted_node = Some(node.to_owned());
    }

    /// From further off, small text and ports cannot be made out, and cost time in a large flow.
    pub fn shows_detail(&self) -> bool {
        self.zoom >= 0.45
    }

    pub fn node_rect(&self, position: [f32; 2]) -> Rect {
        Rect::from_min_size(
            (self.corner + self.pan + Vec2::from(position) * self.zoom).round(),
            (Vec2::from(NODE_SIZE) * self.zoom).round(),
        )
    }

    pub fn to_flow(&self, point: Pos2) -> [f32; 2] {
        ((point - self.corner - self.pan) / self.zoom).round().into()
    }

    /// Sizes go in half points, so that zooming does not fill the font atlas.
    pub fn font(&self, font: FontId) -> FontId {
        FontId { size: ((font.size * self.zoom * 2.0).round() / 2.0).max(2.0), ..font }
    }

    pub(super) fn update(&mut self, ui: &Ui, background: &Response, document: &Document) {
        let area = background.rect;
        self.corner = area.min;
        let (scroll, pinch) = ui.input(|input| (input.smooth_scroll_delta, input.zoom_delta()));
        let before = (self.pan, self.zoom);
        if background.dragged_by(PointerButton::Middle) || background.dragged_by(PointerButton::Secondary) {
            self.pan += background.drag_delta();
        }
        if ui.input(|input| input.pointer.primary_pressed()) {
            self.is_active = ui.rect_contains_pointer(area);
        }
        if let Some(pointer) = ui.ctx().pointer_hover_pos().filter(|_| ui.rect_contains_pointer(area)) {
            let zoom = (self.zoom * pinch).clamp(*ZOOMS.start(), *ZOOMS.end());
            self.pan += scroll + (pointer - self.corner - self.pan) * (1.0 - zoom / self.zoom);
            self.zoom = zoom;
        }
        self.is_fitted &= before == (self.pan, self.zoom);
        let wanted = self
            .wanted_node
            .take()
            .and_then(|id| document.positions.get(&id))
            .map(|position| self.node_rect(*position));
        match wanted.filter(|node| !area.contains_rect(node.expand(8.0))) {
            Some(_) if self.is_fitted => self.fit_into(area.size(), document),
            Some(node) => self.pan += area.center() - node.center(),
            None if self.is_fitted && self.fitted_size != area.size() => self.fit_into(area.size(), document),
            None => {}
        }
    }

    fn fit_into(&mut self, size: Vec2, document: &Document) {
        self.fitted_size = size;
        let nodes = document.nodes.iter().filter_map(|node| document.positions.get(&node.id));
        let Some(bounds) =
            nodes.map(|position| Rect::from_min_size((*position).into(), NODE_SIZE.into())).reduce(Rect::union)
        else {
            return;
        };
        self.zoom = ((size - 2.0 * MARGIN) / bounds.size()).min_elem().clamp(*ZOOMS.start(), 1.0);
        // A small flow starts at the top left, where it has room to grow.
        let slack = (size - bounds.size() * self.zoom) / 2.0;
        self.pan = slack.min(MARGIN * vec2(1.6, 1.7)) - bounds.min.to_vec2() * self.zoom;
    }
}
