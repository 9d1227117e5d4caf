from fastapi import APIRouter

from app.insight import assessment_routes, interpretation_routes

router = APIRouter(prefix="/v1/models/{model}")
router.include_router(assessment_routes.router)
router.include_router(interpretation_routes.router)
